"""The import rules, and that the manifests name what the code imports."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ORDER = ["rl_common", "rl_sim", "rl_planner"]
ROS = re.compile(r"rclpy|launch(_ros)?|\w+_(msgs|srvs|interfaces)")


def imports(package):
    for file in (ROOT / "src" / package / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
                for name in names:
                    yield file.relative_to(ROOT / "src" / package), name.split(".")[0]


@pytest.mark.parametrize("package", ORDER)
def test_imports_point_one_way_and_ros_and_torch_stay_in_their_folders(package):
    for file, name in imports(package):
        assert name not in ORDER[ORDER.index(package) + 1 :], file
        assert not ROS.fullmatch(name) or file.parts[1] in ("nodes", "ros"), file
        assert name != "torch" or file.parts[1] == "learning", file


@pytest.mark.parametrize("package", ORDER)
def test_package_xml_names_each_ros_package_that_is_imported(package):
    manifest = (ROOT / "src" / package / "package.xml").read_text()
    needed = {name for _, name in imports(package) if ROS.fullmatch(name) or name in ORDER}
    assert needed - {package} <= set(re.findall(r"depend[^>]*>(\w+)<", manifest))
