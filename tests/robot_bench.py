"""The robot stack in an empty room, with every command that reaches the base on record."""

from contextlib import contextmanager

from geometry_msgs.msg import Twist
from nav2_msgs.action import NavigateToPose
from ros_bench import in_map, running

from rl_common.ros import qos

EMPTY = {"boxes": 0, "walkers": 0, "glass": 0, "slow_floor": 0}


@contextmanager
def robot(room_file, **settings):
    options = {**EMPTY, "time_factor": 2.0, **settings}
    with running("robot", without=["robot_script"], map=str(room_file), **options) as bench:
        bench.sim, bench.navigator = bench.nodes["robot_sim"], bench.nodes["navigator"]
        bench.sim.plant.pose = (1.0, 0.7, 0.0)
        bench.commands = []

        def note(twist):
            bench.commands.append((bench.sim.time, bool(twist.linear.x or twist.angular.z)))

        bench.probe.create_subscription(Twist, "cmd_vel", note, qos.EVERY)
        bench.until(lambda: bench.navigator.health()[1] == "idle", 120)
        yield bench


def under_way(bench, goal=(5.0, 0.7)):
    """The handle of a goal, and its result to come, once the robot is at speed."""
    handle = bench.start(NavigateToPose, "navigate_to_pose", pose=in_map(*goal))
    bench.until(lambda: bench.sim.plant.velocity.speed > 0.2)
    return handle, handle.get_result_async()


def time_to_stop(bench):
    """Simulated seconds until the base is told to stop."""
    began = bench.sim.time
    bench.until(lambda: not bench.commands[-1][1])
    return bench.commands[-1][0] - began


def pass_time(bench, seconds):
    end = bench.sim.time + seconds
    bench.until(lambda: bench.sim.time > end)
