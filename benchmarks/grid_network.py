"""`rl-nav train grid`: one network for all random worlds, beside the table that learns each."""

from measure import SEED, publish
from trained import trained

from rl_planner.evaluation import grid
from rl_planner.evaluation.request import Request


def row(label, controller, seconds=None):
    result = grid.evaluate(Request([controller], "random", 1000, SEED)).result
    score = result["controllers"][controller]
    shown = {name: score[name] for name in ("arrived, %", "extra steps")}
    return {"Controller": label, "Training, s": seconds, **shown}


if __name__ == "__main__":
    rows = [row(f"dueling, seed {seed}", *trained("grid", "dueling", seed)) for seed in range(3)]
    publish("grid_network", [*rows, row("episodes", "episodes")])
