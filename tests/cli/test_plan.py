import subprocess
import sys

import pytest
from PIL import Image


def test_plan_prints_json_and_draws_a_picture(rl_nav, room_file):
    done = rl_nav("plan", room_file, "--start", 1, 2, "--goal", 5, 2, "--json", "--plot", "p.png")
    assert done.status == 0 and done.result["cost"] > 4.5
    assert (done.result["points"][0], done.result["points"][-1]) == ([1, 2], [5, 2])
    assert len(Image.open("p.png").getcolors(10**6)) > 50


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--goal", 5, 2, "--radius", 0.8], 1, "no path"),
        (["--goal", 3, 2], 1, "on an obstacle"),
        (["--goal", "nan", 2], 2, "finite"),
        (["--goal", 50, 2], 2, "off the map"),
        (["--goal", 5, 2, "--radius", -1], 2, "--radius"),
        (["--goal", 5, 2, "--params", "gone.yaml"], 2, "gone.yaml"),
    ],
)
def test_failures_get_one_line_and_their_status(rl_nav, room_file, options, status, cause):
    done = rl_nav("plan", room_file, "--start", 1, 2, *options)
    assert done.status == status and cause in done.err and done.err.count("\n") == 1


def test_help_imports_nothing_heavy():
    script = "import sys, rl_planner.cli.main; print({'numba', 'numpy', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
