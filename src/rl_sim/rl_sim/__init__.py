"""Simulated worlds. Importing this package registers them with Gymnasium."""

import gymnasium

gymnasium.register("rl_sim/Grid-v0", "rl_sim.grid.env:GridEnv")
gymnasium.register("rl_sim/Cliff-v0", "rl_sim.grid.env:CliffEnv")
