"""Independent answers, from SciPy."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rl_common.costmap import FLOOR


def costs_to(goal, weights, moves=8):
    """Optimal cost in cells from every cell to `goal`, [y, x]."""
    height, width = weights.shape
    padded = np.pad(weights.astype(float) / FLOOR, 1)
    y, x = np.nonzero(weights)
    rows, columns, costs = [], [], []
    for dx, dy in [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)][:moves]:
        entered = padded[y + 1 + dy, x + 1 + dx]
        legal = (entered > 0) & (padded[y + 1, x + 1 + dx] > 0) & (padded[y + 1 + dy, x + 1] > 0)
        rows.append(((y + dy) * width + x + dx)[legal])
        columns.append((y * width + x)[legal])
        costs.append(entered[legal] * np.hypot(dx, dy))
    graph = sparse.csr_matrix(
        (np.concatenate(costs), (np.concatenate(rows), np.concatenate(columns))),
        shape=(height * width,) * 2,
    )
    return csgraph.dijkstra(graph, indices=goal[1] * width + goal[0]).reshape(height, width)


def route_cost(cells, weights):
    """The cost of a route, which must be made of legal moves."""
    steps = np.diff(cells, axis=0)
    assert (np.abs(steps).max(axis=1, initial=0) == 1).all()
    (x0, y0), (x1, y1) = cells[:-1].T, cells[1:].T
    assert weights[y1, x1].all() and weights[y0, x1].all() and weights[y1, x0].all()
    return (np.hypot(*steps.T) * weights[y1, x1]).sum() / FLOOR
