"""A field robot between crop rows. Rows run along x."""
