"""The hub's side of its talk with the dispatchers."""
