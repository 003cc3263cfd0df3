"""The UK Carbon Intensity API, run by the National Energy System Operator.

It overwrites its forecasts, so its history cannot show how good they were.
"""

from datetime import UTC, datetime, timedelta
from functools import partial

import httpx
from pydantic import Field, field_validator

from lowtide.carbon import Kind
from lowtide.figures import stamp
from lowtide.values import Instant, Value
from lowtide_decision_engine.carbon.providers import Fetched, ProviderFailure
from lowtide_decision_engine.carbon.providers.client import ServiceClient
from lowtide_decision_engine.carbon.providers.gathering import Fetcher, Mismatch, Route, spans
from lowtide_decision_engine.carbon.providers.neso_places import NesoPlace, parse_place
from lowtide_decision_engine.carbon.providers.readings import Excerpt, Figure, Point
from lowtide_decision_engine.settings import EngineSettings

STEP = timedelta(minutes=30)
HORIZON = timedelta(hours=48)
LONGEST_RANGE = timedelta(days=13)
"""A day under the service's limit, however it counts the ends."""
_MINUTE = timedelta(minutes=1)
_CARBON_FREE = ("wind", "solar", "hydro", "nuclear")
_NEARLY_ALL_PERCENT = 98
_NO_ACTUALS = "NESO measures no region, so its last forecast of a period that has ended is taken as actual"


class _Intensity(Value):
    forecast: Figure = None
    actual: Figure = None


class _Share(Value):
    fuel: str = ""
    percent: Figure = Field(None, alias="perc")


class _Period(Value):
    start: Instant = Field(alias="from")
    intensity: _Intensity | None = None
    mix: list[_Share] | None = Field(None, alias="generationmix")

    @property
    def is_carbon_free(self) -> bool | None:
        """Whether its mix could round to 0 g/kWh. None where it has no mix, as in national answers."""
        if self.mix is None:
            return None
        return sum(share.percent or 0 for share in self.mix if share.fuel in _CARBON_FREE) >= _NEARLY_ALL_PERCENT


class _Periods(Value):
    data: list[_Period] | None
    regionid: int | None = None
    postcode: str | None = None


class _Regional(Value):
    data: _Periods | None

    @field_validator("data", mode="before")
    @classmethod
    def _one_region(cls, data: object) -> object:
        """The service sends an object where its manual shows a list of one."""
        return next(iter(data), None) if isinstance(data, list) else data


class Neso:
    name = "neso"
    kind = Kind(signal="average", scope="direct")

    def __init__(self, client: httpx.AsyncClient, settings: EngineSettings) -> None:
        self._api = ServiceClient(
            client, "NESO", settings.neso_url, "LOWTIDE_NESO_URL", settings.carbon_timeout_seconds
        )
        self._fetcher = Fetcher(self._api.title, self.kind)

    def why_not(self, location: str) -> str | None:
        try:
            parse_place(location)
        except ValueError as error:
            return str(error)
        return None

    async def fetch(self, location: str, now: datetime, since: datetime) -> Fetched:
        if reason := self.why_not(location):
            raise ProviderFailure(reason, cause="zone")
        ask, current = partial(self._ask, parse_place(location), now), _period_of(now)
        ahead = [partial(ask, _opening(start), "fw48h") for start, _ in _by_year(current, current + HORIZON)]
        behind = [
            partial(ask, _opening(start), _closing(end))
            for year in reversed(_by_year(_period_of(since), current))
            for start, end in spans(*year, LONGEST_RANGE)
        ]
        fetched = await self._fetcher.gather(
            location, now, since, forecast=[Route("forecast", ahead)], history=[Route("history", behind)]
        )
        if now < (end := fetched.readings[-1].start + STEP) < now + HORIZON / 2:
            note = f"NESO's forecast has shrunk, and ends at {stamp(end)}"
            return fetched.model_copy(update={"notes": (*fetched.notes, note)})
        return fetched

    async def _ask(self, place: NesoPlace, now: datetime, start: str, end: str) -> Excerpt:
        answer = await self._api.get(place.path(start, end))
        if place.postcode and "postcode" in answer.complaint.lower():
            what = f"does not know the postcode {place.postcode} ({answer}); use a neighbouring one, or region:N"
            raise self._api.failure("zone", what)
        if place.postcode and answer.status == httpx.codes.OK and not answer.body:
            what = f"has no data for the postcode {place.postcode}; if this lasts, check it or use region:N"
            raise self._api.failure("empty", what)
        periods = self._api.read(_Periods, answer) if place.is_national else self._api.read(_Regional, answer).data
        if not periods or not periods.data:
            raise self._api.failure("empty", "answered with no periods; wait for it to recover")
        if _is_elsewhere(periods, place):
            raise Mismatch("NESO answered for another place; check LOWTIDE_NESO_URL", cause="zone")
        points = [_point(period, place, now) for period in periods.data]
        return Excerpt(points, notes=[] if place.is_national else [_NO_ACTUALS])


def _is_elsewhere(periods: _Periods, place: NesoPlace) -> bool:
    """The region id in an answer about a postcode can be wrong, so it is not compared."""
    if place.postcode:
        return (periods.postcode or place.postcode).upper() != place.postcode
    return not place.is_national and periods.regionid not in (None, place.region)


def _point(period: _Period, place: NesoPlace, now: datetime) -> Point:
    intensity = period.intensity or _Intensity()
    if intensity.actual is not None:
        return Point(period.start, STEP, intensity.actual, is_actual=True)
    is_actual = not place.is_national and period.start + STEP <= now
    return Point(period.start, STEP, intensity.forecast, is_actual, period.is_carbon_free)


def _period_of(moment: datetime) -> datetime:
    moment = moment.astimezone(UTC)
    return moment - (moment - _new_year(moment.year)) % STEP


def _by_year(start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
    """The service cuts a range off at 31 December, so that a year's last half hour alone would come back empty."""
    years = range(start.year, end.year + 1)
    pieces = [(max(start, _new_year(year)), min(end, _new_year(year + 1))) for year in years]
    return [(first, last) for first, last in pieces if first < last and (first + STEP).year == first.year]


def _opening(start: datetime) -> str:
    """A range holds the periods that end in it. The one that ends at New Year can only come with the new year."""
    return f"{start if start == _new_year(start.year) else start + _MINUTE:%Y-%m-%dT%H:%MZ}"


def _closing(end: datetime) -> str:
    return f"{end - _MINUTE if end == _new_year(end.year) else end:%Y-%m-%dT%H:%MZ}"


def _new_year(year: int) -> datetime:
    return datetime(year, 1, 1, tzinfo=UTC)
