"""The files of `LOWTIDE_CARBON`, which serve every zone in place of the live services."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import structlog

from lowtide.carbon import zone_key
from lowtide.clock import stamp
from lowtide.errors import Fault, Refusal, suggest_one_of
from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide.service.loops import Loop, looping
from lowtide_decision_engine.carbon.compose import Figures, compose
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.carbon.sources import Unserved
from lowtide_decision_engine.metrics import Metrics
from lowtide_decision_engine.settings import EngineSettings

log = structlog.get_logger()

WATCH_SECONDS = 1.0


class _Version(NamedTuple):
    modified: float
    size: int
    inode: int


def read_curves(settings: EngineSettings, today: date) -> dict[str, Curve]:
    """By zone, with the date `carbon_from` moved to `today`."""
    histories = read_carbon(settings.carbon, settings.table_options).values()
    shift = _shift(histories, settings.carbon_from, today) if settings.carbon_from else timedelta()
    modified = max((version.modified for version in map(_version, settings.carbon) if version), default=None)
    updated_at = None if modified is None else datetime.fromtimestamp(modified, UTC)

    def figures(each: ZoneHistory) -> Figures:
        source, start = f"file:{each.source}", each.start + shift
        return Figures(source, start, each.step, each.values, each.is_forecast, each.kind, updated_at, each.notes)

    return {zone_key(each.zone): compose(figures(each), settings.longest_zero_run) for each in histories}


class CarbonFiles:
    """Their last good contents."""

    def __init__(
        self, settings: EngineSettings, today: date, metrics: Metrics, on_change: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._today = today
        self._metrics = metrics
        self._on_change = on_change
        self._reloading = asyncio.Lock()
        self._versions = [_version(path) for path in settings.carbon]
        self._curves = read_curves(settings, today)

    @property
    def in_use(self) -> list[str]:
        return []

    def curve(self, zone: str) -> Curve | None:
        return self._curves.get(zone_key(zone))

    async def use(self, zones: Collection[str], patience_seconds: float) -> None:
        """Every zone was read at the start."""

    async def why_unserved(self, zone: str) -> Unserved | None:
        if not self.curve(zone):
            await asyncio.shield(self.reload())  # it may have been added a moment ago
        if self.curve(zone):
            return None
        mend = f"{suggest_one_of(zone, self._curves)}. Or add it to a file; while that is set, no service is called"
        return Unserved(f"No file in LOWTIDE_CARBON has the zone {zone!r}", mend)

    async def reload(self) -> None:
        """A bad file is refused once, and the curves stay as they were."""
        async with self._reloading:
            if (versions := [_version(path) for path in self._settings.carbon]) == self._versions:
                return
            self._versions, before = versions, self._curves
            try:
                self._curves = after = await asyncio.to_thread(read_curves, self._settings, self._today)
            except Refusal as refusal:
                self._metrics.carbon_reloads.labels("refused").inc()
                log.warning("carbon file turned bad; keeping the last good one", reason=str(refusal))
                return
        same = {zone for zone in before.keys() & after.keys() if before[zone].says_the_same_as(after[zone])}
        if changed := sorted({*before, *after} - same):
            self._metrics.carbon_reloads.labels("loaded").inc()
            log.info("carbon file changed", zones=changed)
        for zone in changed:
            self._on_change(zone)


@asynccontextmanager
async def watching(
    settings: EngineSettings, today: date, metrics: Metrics, on_change: Callable[[str], None]
) -> AsyncIterator[CarbonFiles]:
    if settings.carbon_sources:
        log.warning("LOWTIDE_CARBON is set, so LOWTIDE_CARBON_SOURCES is not used")
    files = await asyncio.to_thread(CarbonFiles, settings, today, metrics, on_change)
    async with looping(Loop("watch-carbon-files", files.reload, WATCH_SECONDS)):
        yield files


def _version(path: Path) -> _Version | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _Version(status.st_mtime, status.st_size, status.st_ino)


def _shift(histories: Collection[ZoneHistory], as_today: date, today: date) -> timedelta:
    if any(each.start.date() <= as_today <= (each.end - each.step).date() for each in histories):
        return today - as_today
    start, end = min(each.start for each in histories), max(each.end for each in histories)
    message = f"is outside the data in LOWTIDE_CARBON, which runs from {stamp(start)} to {stamp(end)}"
    field, mend = "LOWTIDE_CARBON_FROM", "Choose a date in the file"
    raise Refusal(Fault(rule="valid-value", field=field, value=str(as_today), message=message, suggestion=mend))
