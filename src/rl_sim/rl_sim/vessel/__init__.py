"""Ship collision avoidance. Axes are north and east; angles turn to starboard."""
