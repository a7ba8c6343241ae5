"""Simulated worlds. Importing this package registers them with Gymnasium."""

import gymnasium

gymnasium.register("rl_sim/Grid-v0", "rl_sim.grid.env:GridEnv")
gymnasium.register("rl_sim/Cliff-v0", "rl_sim.grid.env:CliffEnv")
for _name, _task in (
    ("AuvRoll", "auv.task:RollTask"),
    ("Vessel", "vessel.task:VesselTask"),
    ("Farm", "farm.task:FarmTask"),
):
    gymnasium.register(
        f"rl_sim/{_name}-v0",
        "rl_sim.environments:Single",
        vector_entry_point="rl_sim.environments:Vector",
        kwargs={"task": f"rl_sim.{_task}"},
    )
