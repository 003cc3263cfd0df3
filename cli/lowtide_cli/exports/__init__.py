"""Checks the export for auditors, with the standard library alone."""
