"""Runs as processes on this host."""
