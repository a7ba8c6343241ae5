# The line for the track keeper to follow, and why.
std_msgs/Header header
geometry_msgs/Pose line  # a point on it, and its direction
float64 look_ahead  # m along it, to the point to steer for
float64 offset  # of the line from own ship, m to starboard; 0 while on the route itself
string reason
bool alarm

# The most pressing target. The role is empty when there is no risk.
uint32 target
string role
float64 closest_distance  # m
float64 closest_time      # s from now
