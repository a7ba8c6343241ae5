"""Lee (2021): episodes until the stop rule, and the four controllers' start-ups."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from rl_common.files import write_bytes
from rl_planner.evaluation import auv
from rl_planner.evaluation.pictures import figure
from rl_planner.evaluation.request import Outcome, report
from rl_planner.learning.export import serialise
from rl_planner.learning.job import plan_job
from rl_planner.learning.training import make_learner

EPISODES_CLAIMED = {"ddqn": 127, "dueling": 48, "a2c": 977}
CHATTER_CLAIMED = {"dueling": "about ±1", "a2c": "none"}
STREAK = 10  # episodes in a row with a return of zero or more


def train_to_rule(
    algorithm: str, seed: int, changes: Mapping[str, Any], policy: Path | None = None
) -> tuple[list[float], bool]:
    """Each episode's return, and whether the rule was met before the steps ran out."""
    job, returns = (
        plan_job("auv", algorithm, {"configuration": "paper", **changes}, seed),
        list[float](),
    )
    with closing(make_learner(job)) as learner:
        met = False
        while not met and learner.steps < job.settings.steps:
            learner.advance()
            for episode in learner.take_episodes():
                returns.append(episode.reward)
                met |= len(returns) >= STREAK and min(returns[-STREAK:]) >= 0
        if policy:
            write_bytes(policy, serialise(learner.policy, learner.interface, job.summary()))
    return returns, met


def reproduce(out: Path, quick: bool) -> Outcome:
    seeds, learning = range(1 if quick else 3), []
    with figure(out / "learning.png", 1, 3) as axes:
        for axis, (name, claim) in zip(axes[0], EPISODES_CLAIMED.items(), strict=True):
            counts = []
            for seed in tqdm(seeds, name, leave=False, disable=None):
                policy = out / f"{name}.onnx" if seed == 0 else None
                returns, met = train_to_rule(name, seed, {"steps": 2000} if quick else {}, policy)
                axis.plot(returns, linewidth=0.7, label=f"seed {seed}")
                counts.append(f"{len(returns)}" if met else f"not in {len(returns)}")
            axis.set(title=name, xlabel="episode", ylabel="return", yscale="symlog")
            axis.legend(fontsize=8)
            learning.append(
                {"Learner": name, "Episodes, by seed": ", ".join(counts), "The paper": claim}
            )
    results = {
        name: auv.run_named(str(out / f"{name}.onnx"), "nominal") for name in EPISODES_CLAIMED
    }
    results["pid"] = auv.run_named("pid", "nominal")
    auv.plot(out / "start_ups.png", results, auv.SHOWN)
    control = []
    for name, runs in results.items():
        measures = {
            k: v for k, v in auv.score(runs).items() if k not in ("episodes", "fin travel, °")
        }
        chatter = {
            f"{what} chatter, ±{unit}": float(
                np.degrees(np.ptp(values[auv.STEADY, auv.SHOWN], axis=0).max()) / 2
            )
            for what, unit, values in (("fin", "°", runs.commands), ("rate", "°/s", runs.rates))
        }
        control.append(
            {
                "Controller": name,
                **measures,
                **chatter,
                "The paper's chatter": CHATTER_CLAIMED.get(name),
            }
        )
    return report(
        out, {"Episodes to the stop rule": learning, "The first seed's controllers": control}
    )
