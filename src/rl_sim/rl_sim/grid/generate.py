"""The paper's random worlds.

A quarter of the cells are obstacles, start and goal are at least (width + height) / 2 moves apart
as the rook moves, and every free cell can be reached without passing through the goal.
"""

import numpy as np

from rl_common.costmap import FLOOR
from rl_common.errors import InputError
from rl_common.geometry import Array
from rl_common.grid import check_size
from rl_common.jit import compiled
from rl_sim.grid.world import OBSTACLE, World, neighbour

ATTEMPTS = 1000


def random_world(width: int, height: int, random: np.random.Generator) -> World:
    check_size(width, height)
    if min(width, height) < 2:
        raise InputError(f"a world of {width} x {height} is too small: give at least 2 x 2")
    stride = width + 2
    for _ in range(ATTEMPTS):
        (x0, y0), (x1, y1) = random.integers((width, height), size=(2, 2)).tolist()
        if abs(x1 - x0) + abs(y1 - y0) < (width + height) / 2:
            continue
        tiles = np.full((height + 2, stride), OBSTACLE, np.uint16)
        tiles[1:-1, 1:-1] = FLOOR
        world = World(tiles.ravel(), stride, (y0 + 1) * stride + x0 + 1, (y1 + 1) * stride + x1 + 1)
        if _scatter(world, random.permutation(np.flatnonzero(tiles)), width * height // 4):
            return world
    raise InputError(f"found no valid world of {width} x {height} cells")


@compiled
def _root(parents: Array, tile: int) -> int:
    while parents[tile] != tile:
        parents[tile] = parents[parents[tile]]
        tile = parents[tile]
    return tile


@compiled
def _block(tiles: Array, stride: int, parents: Array, tile: int) -> bool:
    """Place an obstacle unless it would close a ring of obstacles around some free cell.

    Redrawing whole worlds until one is valid would never finish on a large one.
    """
    ring = (1, 1 + stride, stride, stride - 1, -1, -1 - stride, -stride, 1 - stride)
    walls = np.full(4, -1)
    for side in range(4):
        if tiles[tile + ring[2 * side]] == OBSTACLE:
            continue
        # Each wall that follows a free side must be a different one.
        for offset in (ring[2 * side + 1], ring[(2 * side + 2) % 8]):
            if tiles[tile + offset] == OBSTACLE:
                walls[side] = _root(parents, tile + offset)
        for earlier in range(side):
            if walls[side] >= 0 and walls[side] == walls[earlier]:
                return False
    tiles[tile] = OBSTACLE
    for offset in ring:
        if tiles[tile + offset] == OBSTACLE:
            parents[_root(parents, tile + offset)] = _root(parents, tile)
    return True


@compiled
def _scatter(world: World, order: Array, wanted: int) -> bool:
    tiles, stride, start, goal = world
    parents = np.arange(tiles.size)
    for tile in range(tiles.size):
        if tiles[tile] == OBSTACLE:
            parents[tile] = 0
    # The goal is an obstacle for now, so that nothing is reachable only through it.
    _block(tiles, stride, parents, goal)
    for tile in order:
        if wanted and tile != start and tile != goal:
            ways_in = 0
            for action in range(4):
                side = neighbour(goal, action, stride)
                ways_in += side != tile and tiles[side] != OBSTACLE
            wanted -= ways_in > 0 and _block(tiles, stride, parents, tile)
    tiles[goal] = FLOOR
    return wanted == 0
