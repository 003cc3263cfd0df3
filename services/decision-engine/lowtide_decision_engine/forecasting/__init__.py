"""Carbon intensity forecast from a zone's own history, and estimates for the holes in it."""

from lowtide_decision_engine.forecasting.series import fill_gaps, forecast

__all__ = ["fill_gaps", "forecast"]
