"""What every node shares. Outside `nodes/`, only this package imports ROS."""
