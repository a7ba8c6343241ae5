"""Each demo's launch file under upstream's `ros2 launch`, wherever that is installed."""

import os
import signal
import subprocess

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from ros_bench import NAMESPACES, Bench

from rl_common.ros.spin import Runner
from rl_planner.stacks import STACKS

pytest.importorskip("launch_ros", reason="ROS 2's launch packages are not installed")


@pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
def test_every_node_starts_reports_and_ends_cleanly(stack):
    file, namespace = stack.name + "_demo" * stack.has_simulator, next(NAMESPACES)
    command = ["ros2", "launch", "rl_planner", f"{file}.launch.py", "rviz:=false"]
    launch = subprocess.Popen(
        [*command, f"namespace:={namespace}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # in a background job
    )
    try:
        with Runner() as runner:
            bench = Bench(runner)
            reports = bench.record(DiagnosticArray, "/diagnostics")
            expected = {f"/{namespace}/{node.name}" for node in stack.nodes}
            bench.until(lambda: expected <= {report.status[0].name for report in reports}, 120)
    finally:
        os.killpg(launch.pid, signal.SIGINT)
        output = launch.communicate(timeout=30)[0]
        print(output)
    assert output.count("finished cleanly") == len(stack.nodes)
