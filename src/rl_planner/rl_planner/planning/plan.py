"""The result of planning."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rl_common.costmap import Costmap
from rl_common.geometry import Array, Point
from rl_planner.planning.smoothing import corners


@dataclass(eq=False)
class Plan:
    """A route. If the budget ran out before any was found, it has no cells and costs infinity.

    Attributes:
        cells: (N, 2) integer x, y from start to goal, never cutting a corner.
        cost: In metres of free floor; the optimum when `converged`.
        converged: False if the budget ran out. Planning again carries on.
        start_moved: Metres from the start to the first cell where the robot fits, or 0.
        goal_moved: Metres by which a blocked goal was moved, or 0.
    """

    cells: Array
    cost: float
    converged: bool
    start_moved: float
    goal_moved: float
    _costmap: Costmap = field(repr=False)
    _ends: tuple[Point, Point] = field(repr=False)

    @cached_property
    def points(self) -> Array:
        """(M, 2) metres: the route smoothed, and checked against the map as it is at first use."""
        if not len(self.cells):
            return np.empty((0, 2))
        grid = self._costmap.grid
        cells = self.cells if len(self.cells) > 1 else self.cells.repeat(2, axis=0)
        located = cells + 0.5
        exact = [(i, self._ends[i]) for i in (0, -1) if grid.cell(self._ends[i]) == tuple(cells[i])]
        for i, point in exact:
            located[i] = grid.locate(point)
        points = grid.to_world(located[corners(self._costmap.layers, cells, located)])
        for i, point in exact:
            points[i] = point
        return points
