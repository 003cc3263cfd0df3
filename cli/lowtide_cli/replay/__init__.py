"""Replay a fleet's past work on a virtual clock, to show what Lowtide would have saved."""
