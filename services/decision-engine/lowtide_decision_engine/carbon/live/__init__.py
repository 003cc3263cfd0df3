"""Zones that follow live services: whom to ask and when, what to believe, and what to keep."""
