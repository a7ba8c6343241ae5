# Copy this file, change it, and pass it as params_file:=FILE or --params FILE.
# docs/reference.md lists every setting. Those under /** reach each node that has them.
navigator:
  ros__parameters:
    xy_goal_tolerance: 0.25
    yaw_goal_tolerance: 0.25
collision_guard:
  ros__parameters:
    cmd_vel_type: auto
