"""Simulator nodes."""
