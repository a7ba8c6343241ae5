# The radius is the turning circle's: the axle is not in the middle.
robot_radius: 0.11
max_speed: 0.22
max_turn_rate: 1.5
max_acceleration: 0.5
max_deceleration: 1.0
base_frame: base_footprint
