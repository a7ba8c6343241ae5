# Copy this file, change it, and pass it as params_file:=FILE or --params FILE.
# docs/reference.md lists every setting. Those under /** reach each node that has them.
/**:
  ros__parameters:
    robot_radius: 0.22
    inflation_radius: 0.7
grid_planner:
  ros__parameters:
    move_period: 0.15
