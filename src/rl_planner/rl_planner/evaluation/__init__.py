"""Scoring controllers and reproducing the papers. Nothing here needs ROS."""
