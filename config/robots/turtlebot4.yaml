# The Create 3 base limits itself to 0.306 m/s and 0.9 m/s² by default.
robot_radius: 0.175
max_speed: 0.3
max_turn_rate: 1.2
max_acceleration: 0.5
max_deceleration: 0.8
base_frame: base_link
