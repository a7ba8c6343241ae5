"""Straighten a route of cells wherever a straight line is as cheap and as clear."""

import math

import numpy as np

from rl_common.costmap import Layers
from rl_common.geometry import Array
from rl_common.jit import compiled

NEARBY = 3  # route cells either way whose clearance a point of a shortcut must match
CORNER = 1e-9


@compiled
def _shortcut_cost(layers: Layers, points: Array, needed: Array, first: int, last: int) -> float:
    """Cost of the line between two route points, checking every cell that it touches."""
    x0, y0 = points[first, 0] + 1, points[first, 1] + 1
    dx, dy = points[last, 0] + 1 - x0, points[last, 1] + 1 - y0
    x, y = int(x0), int(y0)
    step_x, step_y = 1 if dx > 0 else -1, 1 if dy > 0 else -1
    cost, entered = 0.0, 0.0
    while True:
        cross_x = (x + (dx > 0) - x0) / dx if dx else math.inf
        cross_y = (y + (dy > 0) - y0) / dy if dy else math.inf
        left = min(cross_x, cross_y, 1.0)
        abreast = first + int((entered + left) / 2 * (last - first) + 0.5)
        if not layers.weights[y, x] or layers.clearance[y, x] < needed[abreast]:
            return math.inf
        cost += (left - entered) * layers.weights[y, x]
        if left >= 1.0:
            return cost * math.hypot(dx, dy)
        entered = left
        through_corner = abs(cross_x - cross_y) < CORNER
        if through_corner and not (layers.weights[y, x + step_x] and layers.weights[y + step_y, x]):
            return math.inf
        x += step_x * (through_corner or cross_x < cross_y)
        y += step_y * (through_corner or cross_y < cross_x)


@compiled
def corners(layers: Layers, cells: Array, points: Array) -> Array:
    """Which of a route's points to keep. `points` are in cell units, one within each cell."""
    count = len(cells)
    needed, spent = np.full(count, 0xFFFF, np.uint16), np.zeros(count)
    previous = 0.0
    for i in range(count):
        x, y = cells[i, 0] + 1, cells[i, 1] + 1
        for near in range(max(i - NEARBY, 0), min(i + NEARBY + 1, count)):
            needed[near] = min(needed[near], layers.clearance[y, x])
        weight = float(layers.weights[y, x])
        if i:
            step = math.hypot(points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1])
            spent[i] = spent[i - 1] + step * (weight + previous) / 2
        previous = weight

    keep = np.zeros(count, np.bool_)
    keep[0] = True
    anchor = 0
    while anchor < count - 1:
        # Double the reach while it works, then halve it: n log n on any route.
        reached, reach, growing = anchor + 1, 1, True
        while reach and reached < count - 1:
            trial = min(reached + reach, count - 1)
            budget = (spent[trial] - spent[anchor]) * (1 + CORNER)
            if _shortcut_cost(layers, points, needed, anchor, trial) <= budget:
                reached = trial
            else:
                growing = False
            reach = reach * 2 if growing else reach // 2
        anchor = reached
        keep[anchor] = True
    return keep
