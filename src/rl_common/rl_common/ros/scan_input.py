"""Receiving laser scans in the robot's frame."""

from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import LaserScan

from rl_common.ros import convert
from rl_common.ros.inputs import Input
from rl_common.ros.node import RlNode
from rl_common.ros.tf import Listener
from rl_common.scan import Scan, read_scan
from rl_common.transforms import TransformError


def scan_input(node: RlNode[Any], tf: Listener, callback: Callable[[Scan, float], None]) -> Input:
    """Calls back with each usable scan and its stamp."""

    def take(message: LaserScan) -> None:
        stamp = convert.seconds(message.header.stamp) or node.now()
        try:
            mount = tf.lookup(node.settings.base_frame, message.header.frame_id, stamp).matrix
        except TransformError:
            tf.follow_moving_frames()  # some robots publish the mounting on /tf
            raise
        angles = message.angle_min, message.angle_increment
        limits = message.range_min, message.range_max
        callback(read_scan(message.ranges, *angles, limits, mount), stamp)

    return Input(node, LaserScan, "scan", take, node.settings.input_timeout)
