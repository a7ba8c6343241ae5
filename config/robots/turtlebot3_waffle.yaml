# The radius is the turning circle's: the axle is not in the middle.
robot_radius: 0.24
max_speed: 0.26
max_turn_rate: 1.2
max_acceleration: 0.5
max_deceleration: 1.0
base_frame: base_footprint
