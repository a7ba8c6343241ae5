"""Real-time Q-learning path planning, and learned controllers, for ROS 2."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rl_common.errors import InputError
    from rl_common.grid import Grid
    from rl_common.maps import load_map
    from rl_planner.planning.errors import (
        GoalOccupied,
        GoalOutsideMap,
        InvalidPoint,
        NoPath,
        PlanningError,
        StartOccupied,
        StartOutsideMap,
    )
    from rl_planner.planning.plan import Plan
    from rl_planner.planning.planner import QPlanner

__all__ = [
    "GoalOccupied",
    "GoalOutsideMap",
    "Grid",
    "InputError",
    "InvalidPoint",
    "NoPath",
    "Plan",
    "PlanningError",
    "QPlanner",
    "StartOccupied",
    "StartOutsideMap",
    "load_map",
]
_HOMES = {
    "Grid": "rl_common.grid",
    "InputError": "rl_common.errors",
    "load_map": "rl_common.maps",
    "Plan": "rl_planner.planning.plan",
    "QPlanner": "rl_planner.planning.planner",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `rl-nav --help` does not wait for numba.
    if name not in __all__:
        raise AttributeError(f"module 'rl_planner' has no attribute '{name}'")
    return getattr(import_module(_HOMES.get(name, "rl_planner.planning.errors")), name)
