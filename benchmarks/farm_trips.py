"""Farm controllers on unseen fields, the policies trained afresh over several seeds."""

from measure import SEED, publish
from trained import trained

from rl_planner.evaluation.farm import EvaluationSettings, needs_headland, run_set, score
from rl_sim.farm.field import VARIANTS


def row(label, controller, count, guard=True, seconds=None):
    trips = run_set(controller, count, SEED, EvaluationSettings(guard=guard))
    result = score(trips)
    return {
        "Controller": label,
        "Training, s": seconds,
        "Trips a variant": count,
        **{f"{variant}, %": result[f"arrived, {variant}, %"].mean for variant in VARIANTS},
        "Contacts": result["crop or fence contacts"],
        "Seconds a trip": result["seconds to arrive"].mean,
        "Need a headland, %": 100 * sum(map(needs_headland, trips)) / len(trips),
    }


if __name__ == "__main__":
    guided = [trained("farm", "guided", seed) for seed in range(5)]
    mapless = [trained("farm", "mapless", seed, configuration="mapless") for seed in range(2)]
    rows = [
        row("guided, seed 0", guided[0][0], 1000, seconds=guided[0][1]),
        row("The same without the guard", guided[0][0], 1000, guard=False),
        *(row(f"guided, seed {i}", guided[i][0], 100, seconds=guided[i][1]) for i in range(1, 5)),
        *(row(f"mapless, seed {i}", file, 100, seconds=s) for i, (file, s) in enumerate(mapless)),
        row("Planner and follower", "follower", 250),
        row("Straight at the goal, no guard", "straight", 250, guard=False),
    ]
    publish("farm_trips", rows)
