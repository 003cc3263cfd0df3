"""Plugins that say how pytest runs the suite."""
