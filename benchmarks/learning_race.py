"""Time to the same score: our learners against Stable-Baselines3, on one core each.

Its settings are the best of those listed, tried on our vectorised environment. Evaluation time is
left out on both sides. A run is stopped at `PATIENCE` times our time.
"""

import time

import gymnasium
import numpy as np
import torch
from measure import publish
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from rl_planner.learning.experience import first_episodes
from rl_planner.learning.job import plan_job
from rl_planner.learning.training import EVALUATION_SEED, make_learner
from rl_sim.interface import normalised

PATIENCE, SEEDS = 8, 3


def a2c(envs, steps, rate, width, spread, gamma):
    network = {"net_arch": [width] * 2, "log_std_init": spread}
    options = {
        "n_steps": steps,
        "learning_rate": rate,
        "gamma": gamma,
        "gae_lambda": 0.9,
        "policy_kwargs": network,
    }
    return A2C, envs, {**options, "normalize_advantage": True, "use_rms_prop": False}


def ppo(envs, steps, rate, epochs):
    options = {"n_steps": steps, "learning_rate": rate, "n_epochs": epochs, "batch_size": 512}
    return (
        PPO,
        envs,
        {
            **options,
            "gamma": 0.97,
            "gae_lambda": 0.9,
            "policy_kwargs": {"net_arch": [48, 48], "log_std_init": -0.7},
        },
    )


def dqn(envs, updates, rate, n_steps):
    options = {
        "gradient_steps": updates,
        "learning_rate": rate,
        "n_steps": n_steps,
        "batch_size": 256,
    }
    schedule = {
        "train_freq": 1,
        "target_update_interval": 3000,
        "exploration_fraction": 1e-4,
        "exploration_final_eps": 0.05,
    }
    return (
        DQN,
        envs,
        {**options, **schedule, "gamma": 0.95, "buffer_size": 300_000, "learning_starts": 1000},
    )


# Task, algorithm, our settings for so short a run, the score, and the peer's candidates.
RACES = {
    "Roll, A2C": (
        ("auv", "a2c", {"steps": 1_500_000, "environments": 128, "rollout": 8}),
        ("reward", -11.0),
        [
            a2c(128, 8, 0.003, 32, -2.0, 0.95),
            a2c(32, 8, 0.002, 32, -2.3, 0.95),
            a2c(128, 8, 0.001, 64, -2.3, 0.9),
        ],
    ),
    "Roll, DQN": (
        (
            "auv",
            "dueling",
            {
                "steps": 1_500_000,
                "steps_per_update": 128,
                "exploration_start": 0.05,
                "exploration_end": 0.05,
                "target_rate": 0.04,
                "n_step": 5,
            },
        ),
        ("reward", -20.0),
        [dqn(128, 1, 0.002, 3), dqn(32, 1, 0.001, 3), dqn(64, 1, 0.002, 5)],
    ),
    "Farm, 90% arrivals": (
        (
            "farm",
            "sa2c",
            {"steps": 400_000, "rollout": 4, "environments": 64, "learning_rate": 0.005},
        ),
        ("success", 0.9),
        [
            a2c(64, 4, 0.003, 48, -0.7, 0.97),
            a2c(16, 8, 0.002, 48, -0.7, 0.97),
            ppo(64, 32, 0.003, 4),
            ppo(16, 64, 0.003, 8),
        ],
    ),
}


class Vectorised(VecEnv):
    """Our vector environment, with normalised inputs, as Stable-Baselines3 takes one."""

    def __init__(self, envs):
        self.envs, (self.centre, self.scale) = envs, envs.interface.normalisation()
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self):
        return (self.envs.reset(seed=self._seeds[0])[0] - self.centre) / self.scale

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        seen, rewards, terminated, truncated, info = self.envs.step(self.actions)
        infos, ended = [{} for _ in rewards], terminated | truncated
        for i in np.flatnonzero(ended):
            last = (info["final_obs"][i] - self.centre) / self.scale
            infos[i] = {"terminal_observation": last, "TimeLimit.truncated": truncated[i]}
        return (seen - self.centre) / self.scale, rewards.astype(np.float32), ended, infos

    def get_attr(self, name, indices=None):
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = lambda *_: None


class Stopwatch:
    """Runs only while learning, and scores the policy at times 15% apart."""

    def __init__(self, job, goal, limit):
        self.envs, self.goal, self.limit = job.environments(100), goal, limit
        self.spent, self.due, self.began, self.reached = 0.0, 0.2, time.perf_counter(), False

    def done(self, act):
        if self.spent + time.perf_counter() - self.began < self.due:
            return False
        self.spent += time.perf_counter() - self.began
        episodes = first_episodes(self.envs, EVALUATION_SEED, act)
        self.reached = np.mean([getattr(e, self.goal[0]) for e in episodes]) >= self.goal[1]
        self.due, self.began = 1.15 * self.spent, time.perf_counter()
        return self.reached or self.spent > self.limit

    @property
    def seconds(self):
        return self.spent if self.reached else np.inf


def ours(recipe, goal, seed):
    learner = make_learner(plan_job(*recipe, seed))
    learner.advance()  # loads the compiled code, which the peer then also has
    watch = Stopwatch(learner.job, goal, 30)
    while not watch.done(learner.act):
        learner.advance()
    return watch.seconds


def theirs(job, candidate, goal, limit, seed, vectorised):
    kind, count, options = candidate
    envs = Vectorised(job.environments(count))
    centre, scale = envs.centre, envs.scale
    if not vectorised:
        envs = DummyVecEnv(
            [
                lambda: normalised(
                    gymnasium.make(job.environment, disable_env_checker=True, **job.arguments)
                )
            ]
            * count
        )
    model, watch = (
        kind("MlpPolicy", envs, seed=seed, device="cpu", **options),
        Stopwatch(job, goal, limit),
    )

    class Stop(BaseCallback):
        def _on_step(self):
            return not watch.done(
                lambda seen: model.predict((seen - centre) / scale, deterministic=True)[0]
            )

    model.learn(10**9, Stop())
    return watch.seconds


def race(name, recipe, goal, candidates):
    job, our_times = plan_job(*recipe), [ours(recipe, goal, seed) for seed in range(SEEDS)]
    our_time = np.median(our_times)
    limit = PATIENCE * our_time
    trials = [theirs(job, candidate, goal, limit, 100, True) for candidate in candidates]
    print(name, our_times, trials, flush=True)
    best = candidates[int(np.argmin(trials))]
    row = {
        "Race": name,
        "Score": f"{goal[0]} {goal[1]:g}",
        "Ours, s": our_time,
        "Peer": best[0].__name__,
    }
    for label, vectorised in (("single", False), ("vectorised", True)):
        times = [theirs(job, best, goal, limit, seed, vectorised) for seed in range(SEEDS)]
        peer = np.median(times)
        row[f"Given our {label} environment"] = (
            f"{peer:.1f} s: {peer / our_time:.1f}×"
            if peer < np.inf
            else f"not in {limit:.0f} s: over {PATIENCE}×"
        )
    return row


if __name__ == "__main__":
    torch.set_num_threads(1)
    publish("learning_race", [race(name, *entry) for name, entry in RACES.items()])
