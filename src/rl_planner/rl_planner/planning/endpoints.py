"""Where to plan from or to when the robot does not fit at the point that was asked for."""

import numpy as np

from rl_common.costmap import MOVE_X, MOVE_Y, Costmap, Layers
from rl_common.geometry import Array
from rl_common.grid import Cell
from rl_common.jit import compiled, inlined


class Exits:
    """Open cells near a blocked one, nearest first, reached without entering an obstacle."""

    def __init__(self, costmap: Costmap, cell: Cell, tolerance: float) -> None:
        settings = costmap.settings
        self._visited = _spread(
            costmap.grid.data,
            costmap.layers,
            cell,
            tolerance / costmap.grid.resolution * (1 + 1e-6),
            settings.lethal_threshold,
            settings.allow_unknown,
            settings.moves,
        )
        x, y = self._visited[:, :2].T
        exits = np.flatnonzero(costmap.weights[y, x])
        distances = np.hypot(x[exits] - cell[0], y[exits] - cell[1])
        self._exits = exits[np.argsort(distances, kind="stable")]
        self.cells: Array = self._visited[self._exits, :2]

    def way_to(self, cell: Cell) -> Array:
        """The cells that lead up to one of the exits, from the first outside an obstacle."""
        way = []
        link = self._visited[self._exits[(self.cells == cell).all(axis=1).argmax()], 2]
        while link >= 0:
            way.append(self._visited[link, :2])
            link = self._visited[link, 2]
        return np.array(way[::-1], np.int64).reshape(-1, 2)


@inlined
def _solid(occupancy: int, lethal: int, allow_unknown: bool) -> bool:
    return occupancy >= lethal or (occupancy < 0 and not allow_unknown)


@compiled
def _spread(
    data: Array,
    layers: Layers,
    origin: Cell,
    radius: float,
    lethal: int,
    allow_unknown: bool,
    move_count: int,
) -> Array:
    """Breadth-first through blocked cells. Returns rows of (x, y, parent)."""
    height, width = data.shape
    ox, oy = origin
    reach = int(min(radius, max(width, height)))
    left, bottom = max(ox - reach, 0), max(oy - reach, 0)
    seen = np.zeros(
        (min(oy + reach + 1, height) - bottom, min(ox + reach + 1, width) - left), np.bool_
    )
    visited = np.empty((seen.size, 3), np.int32)
    visited[0, 0], visited[0, 1], visited[0, 2] = ox, oy, -1
    seen[oy - bottom, ox - left] = True
    least_clearance = layers.clearance[oy + 1, ox + 1]
    count, head = 1, -1
    while head + 1 < count:
        head += 1
        x, y = visited[head, 0], visited[head, 1]
        if layers.weights[y + 1, x + 1]:
            continue
        inside = _solid(data[y, x], lethal, allow_unknown)
        for move in range(move_count):
            nx, ny = x + MOVE_X[move], y + MOVE_Y[move]
            on_map = 0 <= nx < width and 0 <= ny < height
            if not on_map or (nx - ox) ** 2 + (ny - oy) ** 2 > radius**2:
                continue
            if seen[ny - bottom, nx - left] or layers.clearance[ny + 1, nx + 1] < least_clearance:
                continue
            if not inside and (
                _solid(data[ny, nx], lethal, allow_unknown)
                or _solid(data[y, nx], lethal, allow_unknown)
                or _solid(data[ny, x], lethal, allow_unknown)
            ):
                continue
            seen[ny - bottom, nx - left] = True
            visited[count, 0], visited[count, 1] = nx, ny
            visited[count, 2] = -1 if inside else head
            count += 1
    return visited[:count]
