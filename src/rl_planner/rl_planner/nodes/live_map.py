"""The planning thread of a node that also sees scans."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import OccupancyGrid

from rl_common.maps import load_map
from rl_common.robot import RobotSettings
from rl_common.ros import convert, qos
from rl_common.ros.inputs import InputSettings
from rl_common.ros.node import RlNode
from rl_common.settings import setting
from rl_planner.driving.live_planner import LivePlanner, LiveSettings
from rl_planner.driving.warm_up import warm_up
from rl_planner.nodes.planning_thread import MapPlannerSettings, PlanningThread


class LiveMapSettings(LiveSettings, MapPlannerSettings, RobotSettings, InputSettings):
    map: str = setting("", "A map file to publish on `map`; empty expects another node to.")


def live_thread(node: RlNode[Any], on_change: Callable[[], None]) -> PlanningThread[LivePlanner]:
    settings = node.settings
    if settings.map:
        message = convert.occupancy_grid(node.header(settings.map_frame), load_map(settings.map))
        node.publisher(OccupancyGrid, "map", qos.LATCHED).publish(message)
    warm_up()
    return PlanningThread(node, on_change, partial(LivePlanner, **settings.only(LiveSettings)))
