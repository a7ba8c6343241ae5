"""The paper's tabular Q-learning (Kim and Lee, 2020), with its six exploration strategies."""

from typing import Literal, NamedTuple

import numpy as np

from rl_common.geometry import Array
from rl_common.jit import compiled, inlined
from rl_common.random import seeded, uniform
from rl_common.settings import Settings, setting
from rl_sim.grid.world import DENSE, SPARSE, Rewards, World, move


class Strategy(NamedTuple):
    epsilon: float
    decays: bool
    rewards: Rewards


STRATEGIES = {
    1: Strategy(0.0, False, SPARSE),
    2: Strategy(0.0, False, DENSE),
    3: Strategy(0.3, True, SPARSE),
    4: Strategy(0.3, True, DENSE),
    5: Strategy(0.3, False, SPARSE),
    6: Strategy(0.3, False, DENSE),
}


class TabularSettings(Settings):
    strategy: int = setting(2, "The paper's exploration strategy.", ge=1, le=6)
    alpha: float = setting(1.0, "Learning rate.", gt=0, le=1)
    gamma: float = setting(1.0, "Discount; the odd strategies need less than 1.", gt=0, le=1)
    decay_episodes: int = setting(3000, "Episodes over which a decaying ε falls to 0.", ge=1)
    optimistic: bool = setting(True, "Start from the goal's reward; the paper starts from zero.")
    ties: Literal["first", "random"] = setting("first", "Which of equally good moves is taken.")


class _Rule(NamedTuple):
    alpha: float
    gamma: float
    epsilon: float
    epsilon_drop: float  # per episode
    random_ties: bool


CELL, EPISODES, EPISODE_STEPS, CHANGED = range(4)
NO_LOG = np.zeros(0, np.int64)


class QTable:
    """Four Q-values a cell, learned from simulated episodes in a world."""

    def __init__(
        self, world: World, settings: TabularSettings, seed: int = 0, rewards: Rewards | None = None
    ) -> None:
        strategy = STRATEGIES[settings.strategy]
        self.world, self.rewards = world, rewards or strategy.rewards
        self._initial = self.rewards.goal if settings.optimistic else 0.0
        drop = strategy.epsilon / settings.decay_episodes if strategy.decays else 0.0
        self._rule = _Rule(
            settings.alpha, settings.gamma, strategy.epsilon, drop, settings.ties == "random"
        )
        self._random = seeded(seed)
        self.q = np.empty((world.tiles.size, 4))
        self._progress = np.zeros(4, np.int64)
        self.steps = 0
        self.reset()

    def reset(self) -> None:
        self.q.fill(self._initial)
        self._progress[:] = self.world.start, 0, 0, 0

    def begin_at(self, start: int) -> None:
        """Abandon the running episode; the next ones begin at `start`."""
        self.world = self.world._replace(start=start)
        self._progress[[CELL, EPISODE_STEPS, CHANGED]] = start, 0, 0

    @property
    def episodes(self) -> int:
        return int(self._progress[EPISODES])

    def learn(self, steps: int) -> bool:
        """Take up to `steps` steps. True, and sooner, once a greedy episode changes nothing."""
        return self._run(steps, NO_LOG)

    def run_episodes(self, count: int, steps: int) -> Array:
        """The lengths of the next `count` episodes; fewer of them if `steps` run out."""
        lengths = np.zeros(count, np.int64)
        self._run(steps, lengths)
        return lengths[lengths > 0]

    def greedy_route(self, limit: int) -> Array:
        """The tiles from the start to the goal; none if that takes over `limit` clean moves."""
        return _greedy_route(self.q, self.world, self.rewards, limit)

    def _run(self, steps: int, lengths: Array) -> bool:
        taken, settled = _learn(
            self.q,
            self.world,
            self.rewards,
            self._rule,
            self._progress,
            self._random,
            steps,
            lengths,
        )
        self.steps += taken
        return settled


@inlined
def _best(q: Array, cell: int) -> tuple[int, float]:
    row = np.uint64(cell)
    low, high = max(q[row, 0], q[row, 1]), max(q[row, 2], q[row, 3])
    if low >= high:
        return int(q[row, 1] > q[row, 0]), low
    return 2 + int(q[row, 3] > q[row, 2]), high


@compiled
def _learn(
    q: Array,
    world: World,
    rewards: Rewards,
    rule: _Rule,
    progress: Array,
    random: Array,
    steps: int,
    lengths: Array,
) -> tuple[int, bool]:
    tiles, stride, start, goal = world
    cell, episodes = progress[CELL], progress[EPISODES]
    length, changed = progress[EPISODE_STEPS], progress[CHANGED] != 0
    epsilon = max(rule.epsilon - episodes * rule.epsilon_drop, 0.0)
    taken, logged, settled = 0, 0, start == goal
    while taken < steps and not settled:
        action, value = _best(q, cell)
        if epsilon > 0 and uniform(random, 0) < epsilon:
            action = int(uniform(random, 0) * 4)
        elif rule.random_ties:
            equals = 1
            for other in range(action + 1, 4):
                equals += q[cell, other] == value
                if q[cell, other] == value and uniform(random, 0) * equals < 1:
                    action = other
        reached, reward = move(tiles, stride, start, goal, rewards, cell, action)
        target = reward if reached == goal else reward + rule.gamma * _best(q, reached)[1]
        error = target - q[np.uint64(cell), np.uint64(action)]
        q[np.uint64(cell), np.uint64(action)] += rule.alpha * error
        changed |= abs(error) > 1e-9
        cell = reached
        taken += 1
        length += 1
        if cell == goal:
            if lengths.size:
                lengths[logged] = length
                logged += 1
                settled = logged == lengths.size
            else:
                settled = epsilon == 0 and not changed
            cell, episodes, length, changed = start, episodes + 1, 0, False
            epsilon = max(rule.epsilon - episodes * rule.epsilon_drop, 0.0)
    progress[CELL], progress[EPISODES] = cell, episodes
    progress[EPISODE_STEPS], progress[CHANGED] = length, changed
    return taken, settled


@compiled
def _greedy_route(q: Array, world: World, rewards: Rewards, limit: int) -> Array:
    tiles, stride, start, goal = world
    route = np.empty(limit + 1, np.int64)
    cell = start
    for count in range(limit + 1):
        route[count] = cell
        if cell == goal:
            return route[: count + 1].copy()
        cell = move(tiles, stride, start, goal, rewards, cell, _best(q, cell)[0])[0]
        if cell == route[count // 2] or cell == start:  # the greedy walk has closed a loop
            break
    return route[:0].copy()
