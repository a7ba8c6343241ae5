"""Planning on grids: the sweep, the paper's episodes, and path smoothing."""
