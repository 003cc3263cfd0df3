"""Each zone's carbon: as it looked at the time, and as it turned out."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.carbon import Series
from lowtide.files.carbon import ZoneHistory
from lowtide_decision_engine.carbon.compose import compose, curve_from_past
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.carbon.file_figures import figures_of
from lowtide_decision_engine.forecasting.series import LOOK_BACK
from lowtide_decision_engine.settings import EngineSettings

SHORTEST_FORECAST_GAP = timedelta(minutes=30)
MOST_VALUES = 200_000


def as_settled(curve: Curve, zone: str, start: datetime, end: datetime) -> Series:
    """The series that a receipt would get once this time has passed."""
    return curve.series(zone, start, end, now=end, most_values=MOST_VALUES)


class Grids:
    def __init__(self, carbon: Mapping[str, ZoneHistory], settings: EngineSettings, *, perfect_forecast: bool) -> None:
        self._settings = settings
        self._perfect_forecast = perfect_forecast
        self._figures = {zone: replace(figures_of(each, carbon.values()), notes=()) for zone, each in carbon.items()}
        self._latest: dict[str, tuple[datetime, Curve]] = {}
        self.actual = {zone: compose(figures, settings.longest_zero_run) for zone, figures in self._figures.items()}
        """With its gaps filled as a receipt's are. It is for settling: no decision may read it."""

    def seen_at(self, now: datetime) -> Mapping[str, Curve]:
        return self.actual if self._perfect_forecast else {zone: self._forecast(zone, now) for zone in self._figures}

    def forecasts(self, now: datetime, span: timedelta) -> dict[str, Series]:
        """By zone, as the engine would give them to the hub."""
        curves = self.seen_at(now).items()
        return {zone: each.series(zone, now, now + span, now=now, most_values=MOST_VALUES) for zone, each in curves}

    def _forecast(self, zone: str, now: datetime) -> Curve:
        figures = self._figures[zone]
        made_at = now - (now - figures.start) % max(figures.step, SHORTEST_FORECAST_GAP)
        if zone not in self._latest or self._latest[zone][0] != made_at:
            kept = figures.part(max(0, (made_at - LOOK_BACK - figures.start) // figures.step))
            self._latest[zone] = made_at, curve_from_past(kept, made_at, self._settings.longest_zero_run)
        return self._latest[zone][1]
