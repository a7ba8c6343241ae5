"""A map on which a robot steps from cell to cell while obstacles come and go."""

from collections.abc import Sequence

import numpy as np

from rl_common.errors import InputError
from rl_common.geometry import Array
from rl_common.grid import FREE, OCCUPIED, Cell, Grid


def square(grid: Grid, cell: Cell, size: float) -> tuple[slice, slice]:
    """The rows and columns of an obstacle about `size` metres wide."""
    half = int(size / grid.resolution / 2)
    x, y = cell
    return slice(max(y - half, 0), y + half + 1), slice(max(x - half, 0), x + half + 1)


class Board:
    def __init__(self, grid: Grid, robot: Cell, obstacle_size: float) -> None:
        self.grid, self.robot, self.moves = grid, robot, 0
        self._size, self._original = obstacle_size, grid.data.copy()
        self._dropped: list[tuple[slice, slice]] = []

    def step(self, cell: Cell) -> None:
        """Move to a neighbouring cell, unless that meets an obstacle or cuts its corner."""
        (x0, y0), (x1, y1) = self.robot, cell
        if max(abs(x1 - x0), abs(y1 - y0)) != 1:
            raise InputError(f"cell {cell} is not next to the robot's, {self.robot}")
        if max(self.grid.data[y, x] for x in (x0, x1) for y in (y0, y1)) >= OCCUPIED:
            raise InputError(f"an obstacle blocks the move from cell {self.robot} to {cell}")
        self.robot = cell
        self.moves += 1

    def cell(self, point: Sequence[float]) -> Cell:
        cell = self.grid.cell(point)
        if cell is None:
            raise InputError(f"({point[0]:g}, {point[1]:g}) is off the map")
        return cell

    def toggle(self, cell: Cell) -> tuple[int, int, Array]:
        """Drop an obstacle on a cell, or lift the one there. Returns the patch and its corner."""
        data, area = self.grid.data, square(self.grid, cell, self._size)
        ours = [dropped for dropped in self._dropped if _covers(dropped, cell)]
        if data[cell[1], cell[0]] < OCCUPIED:
            if _covers(area, self.robot):
                raise InputError("that obstacle would land on the robot")
            data[area] = OCCUPIED
            self._dropped.append(area)
        elif ours:
            area = ours[-1]
            self._dropped.remove(area)
            data[area] = self._original[area]
            for other in self._dropped:
                data[other] = OCCUPIED
        else:
            data[area] = self._original[area] = np.where(data[area] >= OCCUPIED, FREE, data[area])
        return area[1].start, area[0].start, data[area].copy()


def _covers(area: tuple[slice, slice], cell: Cell) -> bool:
    return area[1].start <= cell[0] < area[1].stop and area[0].start <= cell[1] < area[0].stop
