"""Each stack's nodes and arguments, listed once for the launch files and for `rl-nav up`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module, resources
from pathlib import Path
from typing import Any

Values = dict[str, Any]


def config_file(name: str) -> Path:
    return Path(str(resources.files("rl_planner") / "config" / name))


@dataclass(frozen=True)
class NodeSpec:
    package: str
    name: str  # of the node, its module and its executable
    simulated: bool = False  # left out by sim:=false
    own_process: bool = False

    @property
    def module(self) -> str:
        return f"{self.package}.nodes.{self.name}"

    def load(self) -> Any:
        return getattr(import_module(self.module), self.name.title().replace("_", ""))


@dataclass(frozen=True)
class Stack:
    name: str
    nodes: tuple[NodeSpec, ...]
    # Each sets the setting of that name in every node that has one; empty leaves it alone.
    arguments: Mapping[str, str]
    defaults: Callable[[Values], Values] = field(default=lambda given: {})
    sim_clock: bool = False
    view: str = "grid"  # the file in config/rviz

    @property
    def has_simulator(self) -> bool:
        return any(node.simulated for node in self.nodes)


def _grid_defaults(given: Values) -> Values:
    method = str(
        given.get("method", "episodes" if given["sim"] and not given.get("map") else "sweep")
    )
    return {"method": method, **({"moves": 4} if method.lower() == "episodes" else {})}


GUARD = NodeSpec("rl_planner", "collision_guard", own_process=True)
NAVIGATOR = NodeSpec("rl_planner", "navigator")
MAP = {"map": "A ROS map's YAML or a Moving AI .map"}
SEED = {"seed": "Seed of the simulated world"}
ROBOT = {"robot": "generic, turtlebot3_burger, turtlebot3_waffle, turtlebot4 or a YAML file"}
CONTROLLER = {"controller": "A controller's name or a policy file"}
SCENARIO = {"scenario": "A scenario set, as in rl-nav eval"}
HULL = {"hull": "A hull's name or YAML file"}
SLAM = {"slam": "true while the map is still growing"}
ONLY = {"only": "Start just navigator or collision_guard, to run them on two computers"}

STACKS = {
    stack.name: stack
    for stack in (
        Stack(
            "grid",
            (
                NodeSpec("rl_sim", "grid_sim", simulated=True),
                NodeSpec("rl_planner", "grid_planner"),
                NodeSpec("rl_planner", "grid_script", simulated=True),
            ),
            {**MAP, **SEED, "method": "episodes (the default on a generated world) or sweep"},
            _grid_defaults,
        ),
        Stack(
            "robot",
            (
                NodeSpec("rl_sim", "robot_sim", simulated=True),
                NAVIGATOR,
                GUARD,
                NodeSpec("rl_planner", "robot_script", simulated=True),
            ),
            {**MAP, **SEED, **ROBOT},
            lambda given: {"keep_experience": not given["sim"]},
            sim_clock=True,
            view="robot",
        ),
        Stack(
            "farm",
            (
                NodeSpec("rl_sim", "farm_sim", simulated=True),
                NodeSpec("rl_planner", "farm_driver"),
                GUARD,
                NodeSpec("rl_planner", "farm_script", simulated=True),
            ),
            {**SEED, **CONTROLLER, "variant": "base, rain, larger_crops or changed_terrain"},
            sim_clock=True,
            view="farm",
        ),
        Stack(
            "vessel",
            (
                NodeSpec("rl_sim", "vessel_sim", simulated=True),
                NodeSpec("rl_planner", "avoidance"),
                NodeSpec("rl_planner", "track_keeper"),
            ),
            {**SEED, **CONTROLLER, **SCENARIO, **HULL},
            sim_clock=True,
            view="vessel",
        ),
        Stack(
            "auv",
            (
                NodeSpec("rl_sim", "auv_sim", simulated=True),
                NodeSpec("rl_planner", "roll_controller"),
            ),
            {**SEED, **CONTROLLER, **SCENARIO, **HULL},
            sim_clock=True,
            view="auv",
        ),
        Stack("navigate", (NAVIGATOR, GUARD), {**MAP, **ROBOT, **SLAM, **ONLY}, view="robot"),
        Stack(
            "nav2_planner",
            (NodeSpec("rl_planner", "planner_server"),),
            {**MAP, **ROBOT, **SLAM},
            view="robot",
        ),
    )
}
