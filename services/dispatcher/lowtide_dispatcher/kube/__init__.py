"""Runs as batch/v1 Jobs."""
