import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run_with(tmp_path):
    """Runs a copy of the script that sees only the named programs."""
    shutil.copy(ROOT / "run", tmp_path)
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    (tmp_path / "bin").mkdir()

    def run(programs, **environment):
        for name in ("bash", "dirname", "readlink", *programs):
            (tmp_path / "bin" / name).symlink_to(shutil.which(name))
        environment["PATH"] = str(tmp_path / "bin")
        command = [tmp_path / "run", "demo", "grid"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_a_missing_python_is_named_with_its_install_command(run_with):
    done = run_with([])
    assert done.returncode == 2 and "sudo apt install python3.12" in done.stderr


@pytest.mark.ros
@pytest.mark.parametrize(
    ("present", "fix"), [(["c++", "make"], "install cmake"), (["cmake"], "install build-essential")]
)
def test_a_missing_build_tool_is_named_before_anything_is_installed(run_with, present, fix):
    done = run_with(present, RL_NAV_PYTHON=str(Path(sys.executable).resolve()))
    assert done.returncode == 2 and fix in done.stderr and "installing" not in done.stderr
