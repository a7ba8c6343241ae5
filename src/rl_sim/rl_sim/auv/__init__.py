"""Roll control of a torpedo-shaped underwater vehicle. Axes are forward-right-down."""
