# What the collision guard is doing. Sent on each change, and a few times a second.
bool emergency_stop
bool limiting   # an obstacle or a blind spot holds the robot back
string problem  # why it passes no command at all; empty if it does
