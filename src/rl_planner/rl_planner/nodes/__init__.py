"""Nodes translate and schedule; the mathematics lives in the other packages."""
