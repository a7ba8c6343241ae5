"""Serving policies and classical controllers, without ROS or torch."""
