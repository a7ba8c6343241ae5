# New reports. A message with none says that the receiver still works.
std_msgs/Header header
Target[] targets
