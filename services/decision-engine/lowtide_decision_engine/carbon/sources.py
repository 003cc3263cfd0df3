"""Which curve serves each zone: the synthetic grid, the carbon file, or none."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np

from lowtide.clock import stamp
from lowtide.errors import Fault, Refusal
from lowtide.files.carbon import CarbonTable, read_carbon
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.carbon.synthetic import synthetic_grid


class CarbonFile:
    """The last good contents of a Carbon CSV. `as_today` is a date in it that is moved to `today`."""

    def __init__(self, path: Path, as_today: date | None, today: date) -> None:
        self._path = path
        self._shift = today - as_today if as_today else timedelta()
        self._version = self._version_on_disk()
        table = read_carbon(path)
        if as_today and not table.start.date() <= as_today <= (table.end - table.step).date():
            message = f"is outside {path}, which runs from {stamp(table.start)} to {stamp(table.end)}"
            raise Refusal(
                Fault(
                    rule="valid-value",
                    field="LOWTIDE_CARBON_FROM",
                    value=str(as_today),
                    message=message,
                    suggestion="Choose a date in the file",
                )
            )
        self.curves = self._curves(table)

    def reload(self) -> list[str]:
        """The zones that changed. A bad file is refused once, and the curves stay as they were."""
        if (version := self._version_on_disk()) == self._version:
            return []
        self._version = version
        before, self.curves = self.curves, self._curves(read_carbon(self._path))
        return sorted(zone for zone in {*before, *self.curves} if not _same(before.get(zone), self.curves.get(zone)))

    def _version_on_disk(self) -> tuple[float, int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_mtime, status.st_size, status.st_ino

    def _curves(self, table: CarbonTable) -> dict[str, Curve]:
        source, start = f"file:{self._path.name}", table.start + self._shift
        updated_at = datetime.fromtimestamp(self._version[0], UTC) if self._version else None
        return {
            zone.upper(): Curve(source, start, table.step, np.array(values), updated_at=updated_at)
            for zone, values in table.zones.items()
        }


def _same(one: Curve | None, other: Curve | None) -> bool:
    if not one or not other or (one.start, one.step) != (other.start, other.step):
        return False
    return np.array_equal(one.values, other.values, equal_nan=True)


class Sources:
    def __init__(self, file: CarbonFile | None) -> None:
        self.file = file
        self._synthetic = synthetic_grid()

    @property
    def zones(self) -> dict[str, Curve]:
        """Every zone that has a source, in capitals."""
        return {**(self.file.curves if self.file else {}), **self._synthetic}

    def curve(self, zone: str) -> Curve:
        return self.zones.get(zone.upper()) or Curve.unknown()

    def curves(self, zones: Iterable[str]) -> dict[str, Curve]:
        return {zone: self.curve(zone) for zone in zones}
