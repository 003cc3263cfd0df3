"""Each zone's carbon: as it looked at the time, and as it turned out."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.files.carbon import ZoneHistory
from lowtide_decision_engine.carbon.compose import Figures, compose, curve_from_past
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.forecasting.series import LOOK_BACK
from lowtide_decision_engine.settings import EngineSettings

SHORTEST_FORECAST_GAP = timedelta(minutes=30)


class Grids:
    def __init__(self, carbon: Mapping[str, ZoneHistory], settings: EngineSettings, *, perfect_forecast: bool) -> None:
        self._settings = settings
        self._perfect_forecast = perfect_forecast
        self._figures = {
            zone: Figures(each.source, each.start, each.step, each.values, each.is_forecast, each.kind)
            for zone, each in carbon.items()
        }
        self._forecaster = ThreadPoolExecutor(1)
        self._forecasts: dict[str, dict[datetime, Future[Curve]]] = {}
        self.actual = {zone: compose(figures, settings.longest_zero_run) for zone, figures in self._figures.items()}
        """With its gaps filled as a receipt's are. It is for settling: no decision may read it."""

    def seen_at(self, now: datetime) -> Mapping[str, Curve]:
        return self.actual if self._perfect_forecast else {zone: self._forecast(zone, now) for zone in self._figures}

    def _forecast(self, zone: str, now: datetime) -> Curve:
        figures = self._figures[zone]
        gap = max(figures.step, SHORTEST_FORECAST_GAP)
        made_at, forecasts = now - (now - figures.start) % gap, self._forecasts.get(zone, {})
        if made_at not in forecasts or made_at + gap not in forecasts:
            # The next one is made on another core meanwhile. It is not looked at until its time has come.
            self._forecasts[zone] = {
                moment: forecasts.get(moment) or self._forecaster.submit(self._forecast_at, figures, moment)
                for moment in (made_at, made_at + gap)
            }
        return self._forecasts[zone][made_at].result()

    def _forecast_at(self, figures: Figures, moment: datetime) -> Curve:
        return curve_from_past(_since(figures, moment - LOOK_BACK), moment, self._settings.longest_zero_run)


def _since(figures: Figures, moment: datetime) -> Figures:
    first = max(0, (moment - figures.start) // figures.step)
    is_forecast = None if figures.is_forecast is None else figures.is_forecast[first:]
    start = figures.start + first * figures.step
    return replace(figures, start=start, values=figures.values[first:], is_forecast=is_forecast)
