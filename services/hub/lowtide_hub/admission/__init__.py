"""Which jobs get in."""
