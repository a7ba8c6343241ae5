"""A differential-drive robot with a lidar, among things that its map does not show."""
