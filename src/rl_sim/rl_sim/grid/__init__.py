"""The grid worlds of Kim and Lee (2020)."""
