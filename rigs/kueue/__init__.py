"""Kueue on a test's control planes: the real program where there is one, and a stand-in that behaves like it."""
