"""The files of `LOWTIDE_CARBON`, which serve every zone in place of the live services."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import structlog

from lowtide.carbon import zone_key
from lowtide.clock import utc_now
from lowtide.errors import Refusal, suggest_one_of
from lowtide.figures import stamp
from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide.files.carbon.history import MOST_UNKNOWN_CELLS, merge
from lowtide.service.loops import Loop, looping
from lowtide_decision_engine.carbon.compose import compose
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.carbon.file_figures import as_written_at, figures_of
from lowtide_decision_engine.carbon.losses import Losses
from lowtide_decision_engine.carbon.sources import Unserved
from lowtide_decision_engine.carbon.table_options import table_options
from lowtide_decision_engine.metrics import Metrics
from lowtide_decision_engine.settings import EngineSettings

log = structlog.get_logger()

WATCH_SECONDS = 1.0


class Version(NamedTuple):
    modified: float
    size: int
    inode: int
    changed: float
    """It moves when the file's permissions are changed, too."""


@dataclass(frozen=True)
class _File:
    """A file's last good contents."""

    written_at: datetime
    zones: dict[str, ZoneHistory]


class CarbonFiles:
    """Each zone's curve from the last good contents of the files, with a warning while one is bad or cut short."""

    def __init__(
        self, settings: EngineSettings, today: date, metrics: Metrics, on_change: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._today = today
        self._metrics = metrics
        self._on_change = on_change
        self._reloading = asyncio.Lock()
        self._versions = {path: version_of(path) for path in settings.carbon}
        self._files = {path: self._read(path, version) for path, version in self._versions.items()}
        self._histories, self._curves = self._combine(self._files)
        self._unusable: dict[Path, str] = {}
        self._losses = Losses()
        self._warned: dict[str, Curve] = {}
        """The curves of the zones that have warnings."""

    @property
    def in_use(self) -> list[str]:
        """The zones with warnings, which must show even if no job is being planned."""
        return list(self._warned)

    def curve(self, zone: str) -> Curve | None:
        return self._warned.get(zone_key(zone)) or self._curves.get(zone_key(zone))

    async def use(self, zones: Collection[str], patience_seconds: float) -> None:
        """Every zone was read at the start."""

    async def why_unserved(self, zone: str) -> Unserved | None:
        if zone_key(zone) not in self._curves:
            await asyncio.shield(self.reload())  # it may have been added a moment ago
        if zone_key(zone) in self._curves:
            return None
        suggestion = (
            f"{suggest_one_of(zone, self._curves)}. Or add it to a file; while that is set, no service is called"
        )
        return Unserved(f"No file in LOWTIDE_CARBON has the zone {zone!r}", suggestion)

    async def reload(self) -> None:
        async with self._reloading:
            before = self._curves
            if (versions := {path: version_of(path) for path in self._settings.carbon}) != self._versions:
                await self._take_in(versions)
            self._warn()
            after = self._curves
        same = {zone for zone in before.keys() & after.keys() if before[zone].says_the_same_as(after[zone])}
        if changed := sorted({*before, *after} - same):
            self._metrics.carbon_reloads.labels("loaded").inc()
            log.info("carbon file changed", zones=changed)
        for zone in changed:
            self._on_change(zone)

    async def _take_in(self, versions: dict[Path, Version | None]) -> None:
        """Read the files that changed or were bad. A bad one keeps its last good contents, and holds up no other."""
        paths = [path for path in versions if versions[path] != self._versions[path] or path in self._unusable]
        self._versions, files, unusable = versions, dict(self._files), {}
        for path in paths:
            try:
                files[path] = await asyncio.to_thread(self._read, path, versions[path])
            except Refusal as refusal:
                unusable[path] = str(refusal)
        try:
            histories, curves = await asyncio.to_thread(self._combine, files)
        except Refusal as refusal:
            unusable = dict.fromkeys(paths, str(refusal)) | unusable
        else:
            self._losses.compare(self._histories, histories, utc_now())
            self._files, self._histories, self._curves = files, histories, curves
        self._unusable = unusable
        if unusable:
            self._metrics.carbon_reloads.labels("refused").inc()

    def _warn(self) -> None:
        warnings = defaultdict[str, list[str]](list)
        for path, reason in self._unusable.items():
            for zone in self._files[path].zones:
                warnings[zone].append(f"{path.name} has turned bad, so its last good contents are in use. {reason}")
        for zone, loss in self._losses.warnings(utc_now()).items():
            warnings[zone].append(loss)
        said = {warning for curve in self._warned.values() for warning in curve.warnings}
        for warning in {warning for each in warnings.values() for warning in each} - said:
            log.warning("carbon file needs attention", reason=warning)
        self._warned = {
            zone: replace(self._curves.get(zone) or Curve.unknown(), warnings=tuple(each))
            for zone, each in warnings.items()
        }

    def _read(self, path: Path, version: Version | None) -> _File:
        """`version` was taken first, so a write during the reading cannot make a forecast pass for an actual."""
        written_at = datetime.fromtimestamp(version.modified, UTC) if version else utc_now()
        histories = read_carbon([path], table_options(self._settings)).values()
        return _File(written_at, {zone_key(each.zone): as_written_at(each, written_at) for each in histories})

    def _combine(self, files: dict[Path, _File]) -> tuple[dict[str, ZoneHistory], dict[str, Curve]]:
        """Each zone's history from all its files, and its curve with the date `carbon_from` moved to today."""
        histories = merged_by_zone(each.zones.values() for each in files.values())
        as_today = self._settings.carbon_from
        shift = _shift(histories.values(), as_today, self._today) if as_today else timedelta()
        histories = {zone: replace(each, start=each.start + shift) for zone, each in histories.items()}
        curves = {}
        for zone, history in histories.items():
            updated_at = max(file.written_at for file in files.values() if zone in file.zones)
            figures = figures_of(history, histories.values())
            figures = replace(figures, source=f"file:{history.source}", updated_at=updated_at)
            curves[zone] = replace(compose(figures, self._settings.longest_zero_run), shifted_days=shift.days)
        return histories, curves


def merged_by_zone(files: Iterable[Iterable[ZoneHistory]]) -> dict[str, ZoneHistory]:
    """Each zone's one history from all these files, by `zone_key`."""
    parts = defaultdict[str, list[ZoneHistory]](list)
    for histories in files:
        for history in histories:
            parts[zone_key(history.zone)].append(history)
    return {zone: merge(each, MOST_UNKNOWN_CELLS // len(parts)) for zone, each in parts.items()}


@asynccontextmanager
async def watching(
    settings: EngineSettings, today: date, metrics: Metrics, on_change: Callable[[str], None]
) -> AsyncIterator[CarbonFiles]:
    if settings.carbon_sources:
        log.warning("LOWTIDE_CARBON is set, so LOWTIDE_CARBON_SOURCES is not used")
    files = await asyncio.to_thread(CarbonFiles, settings, today, metrics, on_change)
    async with looping(Loop("watch-carbon-files", files.reload, WATCH_SECONDS)):
        yield files


def version_of(path: Path) -> Version | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return Version(status.st_mtime, status.st_size, status.st_ino, status.st_ctime)


def _shift(histories: Collection[ZoneHistory], as_today: date, today: date) -> timedelta:
    if any(each.start.date() <= as_today <= (each.end - each.step).date() for each in histories):
        return today - as_today
    start, end = min(each.start for each in histories), max(each.end for each in histories)
    message = f"is outside the data in LOWTIDE_CARBON, which runs from {stamp(start)} to {stamp(end)}"
    raise Refusal.of("valid-value", "LOWTIDE_CARBON_FROM", message, "Choose a date in the file", value=str(as_today))
