# Copy this file, change it, and pass it as params_file:=FILE or --params FILE.
# docs/reference.md lists every setting. Those under /** reach each node that has them.
planner_server:
  ros__parameters:
    inflation_radius: 0.7
