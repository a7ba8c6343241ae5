"""A grid world with four moves, and the rule for making one."""

from typing import NamedTuple

import numpy as np

from rl_common.costmap import FLOOR
from rl_common.geometry import Array
from rl_common.grid import FREE, OCCUPIED, Cell, Grid
from rl_common.jit import compiled, inlined

OBSTACLE = 0  # hitting one returns the agent to the start
FENCE = 0xFFFF  # stops the agent where it is


class Rewards(NamedTuple):
    step: float
    collision: float
    goal: float


SPARSE = Rewards(0.0, -1.0, 1.0)
DENSE = Rewards(-1.0, -10.0, 10.0)
CLIFF = Rewards(-1.0, -100.0, -1.0)


class World(NamedTuple):
    """Tiles row by row, with a border. Any other tile holds its weight, as in a costmap."""

    tiles: Array
    stride: int
    start: int
    goal: int

    def tile(self, cell: Cell) -> int:
        return (cell[1] + 1) * self.stride + cell[0] + 1

    def cells(self, tiles: Array | list[int]) -> Array:
        rows, columns = np.divmod(tiles, self.stride)
        return np.column_stack((columns - 1, rows - 1))

    def obstacles(self) -> Array:
        """[y, x], without the border."""
        blocked: Array = self.tiles.reshape(-1, self.stride)[1:-1, 1:-1] == OBSTACLE
        return blocked

    def grid(self) -> Grid:
        return Grid(np.where(self.obstacles(), OCCUPIED, FREE), resolution=1.0)


def cliff() -> World:
    """Sutton and Barto's cliff walk: 12 x 4, with the drop along the bottom edge."""
    tiles = np.pad(np.full((4, 12), FLOOR, np.uint16), 1, constant_values=FENCE)
    tiles[1, 2:12] = OBSTACLE
    return World(tiles.ravel(), 14, 14 + 1, 14 + 12)


@inlined
def neighbour(tile: int, action: int, stride: int) -> int:
    """Actions are east, north, west, south."""
    return tile + (stride if action & 1 else 1) * (1 - (action & 2))


@inlined
def move(
    tiles: Array, stride: int, start: int, goal: int, rewards: Rewards, tile: int, action: int
) -> tuple[int, float]:
    """The tile that the agent is on next, and its reward."""
    target = neighbour(tile, action, stride)
    weight = tiles[np.uint64(target)]
    if weight == OBSTACLE:
        return start, rewards.collision
    if weight == FENCE:
        return tile, rewards.step
    return target, rewards.goal if target == goal else rewards.step * (weight / FLOOR)


@compiled
def distances(tiles: Array, stride: int, source: int, barrier: int = -1) -> Array:
    """Fewest moves from `source` to each tile without passing `barrier`; -1 where cut off."""
    found = np.full(tiles.size, -1, np.int32)
    queue = np.empty(tiles.size, np.int32)
    found[source], queue[0] = 0, source
    count, head = 1, -1
    while head + 1 < count:
        head += 1
        tile = queue[head]
        for action in range(4 * (tile != barrier)):
            target = neighbour(tile, action, stride)
            if found[target] < 0 and OBSTACLE < tiles[target] < FENCE:
                found[target], queue[count] = found[tile] + 1, target
                count += 1
    return found
