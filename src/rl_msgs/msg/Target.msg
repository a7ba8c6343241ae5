# One report of another ship, east-north-up.
builtin_interfaces/Time stamp  # when the ship was at this position
uint32 id
geometry_msgs/Point position
geometry_msgs/Vector3 velocity  # over the ground, m/s
float64 length  # m
float64 width   # m
