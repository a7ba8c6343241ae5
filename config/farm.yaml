# Copy this file, change it, and pass it as params_file:=FILE or --params FILE.
# docs/reference.md lists every setting. Those under /** reach each node that has them.
/**:
  ros__parameters:
    robot_radius: 0.35
    max_speed: 1.0
    max_turn_rate: 1.5
    max_acceleration: 1.0
    max_deceleration: 2.0
    max_turn_acceleration: 5.0
    stop_margin: 0.07  # it slips, and its lidar is noisy
    reaction_time: 0.45
