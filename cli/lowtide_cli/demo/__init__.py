"""The demo: three local clusters on a synthetic grid, and a guided first minute."""
