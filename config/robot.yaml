# Copy this file, change it, and pass it as params_file:=FILE or --params FILE.
# docs/reference.md lists every setting. Those under /** reach each node that has them.
robot_sim:
  ros__parameters:
    boxes: 4
    walkers: 2
    glass: 1
    slow_floor: 1
