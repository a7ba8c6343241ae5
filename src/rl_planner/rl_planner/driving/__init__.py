"""Driving a differential-drive robot: scans and poses in, velocity commands out."""
