"""Grids, map files, geometry and settings shared by the simulators and the planner."""
