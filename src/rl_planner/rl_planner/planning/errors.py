"""One exception per reason that there is no plan."""

from rl_common.errors import InputError, JobError


class PlanningError(JobError):
    """No plan can be made."""


class InvalidPoint(PlanningError, InputError):
    """The start or the goal is not a pair of finite numbers."""


class StartOutsideMap(PlanningError, InputError):
    """The start is off the map."""


class GoalOutsideMap(PlanningError, InputError):
    """The goal is off the map."""


class StartOccupied(PlanningError):
    """The robot fits nowhere within the tolerance of the start."""


class GoalOccupied(PlanningError):
    """The robot fits nowhere within the tolerance of the goal."""


class NoPath(PlanningError):
    """Nothing connects the start to the goal."""
