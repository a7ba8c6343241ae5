"""Values learned once for four far-apart goals, which then focus the sweep for any other goal.

If two cells' costs to a landmark differ by d, the way between them costs at least d. That bound
knows about walls, and it stays true while costs only rise.
"""

from collections.abc import Callable

import numpy as np

from rl_common.costmap import Box
from rl_common.geometry import Array
from rl_common.grid import Cell
from rl_common.jit import compiled

LANDMARKS = 4
LEVELS = 0xFFFF
SEEDS = 16  # places tried in search of the main region

# Sweeps the whole region of a goal; returns the values, their base, and where unknown begins.
LearnEverywhere = Callable[[Cell], tuple[Array, int, int]]


def survey(weights: Array, learn_everywhere: LearnEverywhere) -> tuple[Array, int]:
    """Each cell's packed costs to the landmarks, and the cost of one unit of them."""

    def cell_at(place: int) -> Cell:
        return place % weights.shape[1] - 1, place // weights.shape[1] - 1

    marks, best = np.zeros(weights.size, np.int64), (0, 0, 0)
    seeds, unseen = _spread_seeds(weights.ravel()), np.count_nonzero(weights)
    while seeds.size and unseen > best[0]:
        values, base, ceiling = learn_everywhere(cell_at(int(seeds[0])))
        region = _extent(values, base, ceiling)
        seeds, unseen, best = seeds[values[seeds] >= ceiling], unseen - region[0], max(best, region)
    size, radius, farthest = best
    if not size:
        return marks, 0
    quantum = 2 * radius // LEVELS + 1
    for slot in range(LANDMARKS):
        farthest = _record(marks, slot, quantum, *learn_everywhere(cell_at(farthest)))
    return marks, quantum


@compiled
def _spread_seeds(weights: Array) -> Array:
    seeds, seen, taken = np.empty(SEEDS, np.int64), 0, 0
    spacing = np.count_nonzero(weights) // SEEDS + 1
    for place in range(weights.size):
        seen += weights[place] > 0
        if seen > taken * spacing + spacing // 2:
            seeds[taken] = place
            taken += 1
    return seeds[:taken]


@compiled
def _extent(values: Array, base: int, ceiling: int) -> tuple[int, int, int]:
    """How many cells are known, the highest cost, and where it is."""
    count, highest, where = 0, -1, 0
    for place in range(values.size):
        if values[place] < ceiling:
            count += 1
            if values[place] - base > highest:
                highest, where = values[place] - base, place
    return count, highest, where


@compiled
def _record(marks: Array, slot: int, quantum: int, values: Array, base: int, ceiling: int) -> int:
    """Store one landmark's costs. Returns the cell farthest from every landmark so far."""
    farthest, where = -1, 0
    for place in range(values.size):
        if values[place] < ceiling:
            nearest = min((values[place] - base) // quantum, LEVELS)
            marks[place] |= nearest << 16 * slot
            for earlier in range(slot):
                nearest = min(nearest, marks[place] >> 16 * earlier & LEVELS)
            if nearest > farthest:
                farthest, where = nearest, place
    return where


@compiled
def eroded(weights: Array) -> Array:
    """Each open cell at the least weight around it, so that a bound holds in both directions."""
    least = np.zeros_like(weights)
    for y in range(1, len(weights) - 1):
        for x in range(1, weights.shape[1] - 1):
            below = np.uint16(0xFFFF)  # one less than the weight, which makes blocked the highest
            for dy in range(3):
                for dx in range(3):
                    below = min(below, np.uint16(weights[y - 1 + dy, x - 1 + dx] - 1))
            least[y, x] = below + 1 if weights[y, x] else 0
    return least


@compiled
def undercut(surveyed: Array, weights: Array, box: Box) -> bool:
    """Whether any cell in the box has opened or become cheaper since the survey."""
    x0, y0, x1, y1 = box
    for y in range(y0 + 1, y1 + 1):
        for x in range(x0 + 1, x1 + 1):
            if weights[y, x] and not 0 < surveyed[y, x] <= weights[y, x]:
                return True
    return False
