"""Learns how long jobs run, from those that have completed."""
