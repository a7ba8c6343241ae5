# A differential drive. Copy this file and enter your own robot's figures.
robot_radius: 0.22
max_speed: 0.25
max_turn_rate: 1.0
max_acceleration: 0.5
max_deceleration: 1.0
base_frame: base_link
