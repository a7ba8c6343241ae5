"""Real nodes on real DDS, beside a plain node that pokes and listens."""

import itertools
import time

from rclpy.action import ActionClient
from rclpy.node import Node
from std_msgs.msg import Header

from rl_common.ros import convert, qos

NAMESPACES = (f"bench{number}" for number in itertools.count())


class Bench:
    def __init__(self, runner, nodes=None):
        self.runner, self.nodes = runner, nodes or {}
        self.probe = Node("probe", context=runner.executor.context)
        runner.executor.add_node(self.probe)
        self._publishers = {}

    def until(self, condition, timeout=30.0):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, [node.health() for node in self.runner.nodes]
            self.runner.executor.spin_once(timeout_sec=0.01)
        return result

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 5)

    def record(self, kind, topic, profile=qos.EVERY):
        messages = []
        self.probe.create_subscription(kind, topic, messages.append, profile)
        return messages

    def send(self, topic, message, profile=qos.ALL_LATCHED):
        if topic not in self._publishers:
            publisher = self.probe.create_publisher(type(message), topic, profile)
            self._publishers[topic] = publisher
            self.until(publisher.get_subscription_count)
            self.wait(0.1)
        self._publishers[topic].publish(message)

    def call(self, kind, name, **fields):
        client = self.probe.create_client(kind, name)
        self.until(client.service_is_ready)
        return self.outcome(client.call_async(kind.Request(**fields)))

    def start(self, kind, name, feedback=None, **fields):
        """The handle of an action's goal."""
        client = ActionClient(self.probe, kind, name)
        self.until(client.server_is_ready)
        return self.outcome(client.send_goal_async(kind.Goal(**fields), feedback))

    def outcome(self, future, timeout=60.0):
        self.until(future.done, timeout)
        return future.result()


def in_map(x, y, yaw=0.0, frame="map"):
    return convert.pose_stamped(Header(frame_id=frame), (x, y, yaw))
