"""The inputs of a replay of traffic, checked against each other before the run begins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from lowtide.durations import format_duration
from lowtide.errors import suggest_one_of
from lowtide.figures import stamp
from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide.files.documents import read_document
from lowtide.files.tables import TableOptions
from lowtide.files.text import name_of, unreadable
from lowtide.messages.traffic import FULL_PRECISION, flavour_name
from lowtide_cli.replay.inputs import ENOUGH_HISTORY, LEAST_KNOWN_SHARE, known_span, unknown_share
from lowtide_cli.replay.trace import LONGEST
from lowtide_cli.replay.traffic.demand import Demand, read_demand
from lowtide_cli.table_options import table_time
from lowtide_decision_engine.traffic.config import TrafficConfig
from lowtide_decision_engine.traffic.reading import read_config

STEPS = tuple(timedelta(minutes=minutes) for minutes in (60, 30, 15, 5))
STEPS_PER_WINDOW = 8


@dataclass(frozen=True)
class TrafficInputs:
    config: TrafficConfig
    carbon: ZoneHistory
    start: datetime
    end: datetime
    demand: Demand
    config_warnings: Sequence[str] = ()

    @property
    def step(self) -> timedelta:
        """As long as it can be without missing a turn of the grid or of the ledger."""
        longest = min(max(self.carbon.step, STEPS[1]), self._window / STEPS_PER_WINDOW)
        return next((step for step in STEPS if step <= longest), STEPS[-1])

    @property
    def _window(self) -> timedelta:
        return timedelta(seconds=self.config.scheduler.credit_window)

    def notes(self) -> Iterator[str]:
        yield from (f"{self.carbon.source}: {note}." for note in self.carbon.notes)
        yield from self.demand.notes
        yield from self.config_warnings
        if (past := self.start - self.carbon.start) < ENOUGH_HISTORY:
            yield f"The carbon begins only {format_duration(past)} before --from; the built-in forecast needs more."
        if unknown := unknown_share(self.carbon, self.start, self.end):
            yield f"{unknown:.1%} of the period's carbon is unknown, and no saving is counted on it."
        if self.step > self._window / STEPS_PER_WINDOW:
            yield f"Steps of {format_duration(self.step)} are coarse for this creditWindow, so the result is rough."
        if (finest := max(self.config.energies)) < FULL_PRECISION:
            yield f"No flavour has full precision, so savings are against {flavour_name(finest)}."


def read_traffic_inputs(
    config: Path,
    carbon: Sequence[Path],
    zone: str,
    since: str,
    until: str,
    requests: Path | None,
    options: TableOptions,
) -> TrafficInputs:
    start, end = table_time(since, "--from", options), table_time(until, "--to", options)
    if end <= start:
        raise unreadable("", "--to", f"{stamp(end)} is not after --from, {stamp(start)}", "Give a later time")
    if end - start > LONGEST:
        raise unreadable("", "--to", f"is over {LONGEST.days} days after --from", "Replay a shorter period")
    parsed, warnings = read_config(read_document(config), name_of(config))
    if not parsed.energies[max(parsed.energies)]:
        message = "the most precise one has a carbonIntensity of 0, so there is nothing to save"
        raise unreadable(name_of(config), "flavours", message, "Give each flavour's energy for a request")
    history = _zone_in(read_carbon(carbon, options), zone)
    _check_period(history, start, end)
    demand = read_demand(requests, options, start, end) if requests else Demand.steady(start, end)
    return TrafficInputs(parsed, history, start, end, demand, warnings)


def _zone_in(histories: Mapping[str, ZoneHistory], zone: str) -> ZoneHistory:
    for name, history in histories.items():
        if name.casefold() == zone.strip().casefold():
            return history
    files = ", ".join(dict.fromkeys(each.source for each in histories.values()))
    raise unreadable("", "--zone", f"there is no zone {zone[:40]!r} in {files}", suggest_one_of(zone, histories))


def _check_period(history: ZoneHistory, start: datetime, end: datetime) -> None:
    place, suggestion = f"zone {history.zone}", f"Give a carbon file that covers {stamp(start)} to {stamp(end)}"
    known_from, known_to = known_span(history, suggestion)
    if start < known_from or known_to < end:
        message = f"is known only from {stamp(known_from)} to {stamp(known_to)}"
        raise unreadable(history.source, place, message, f"{suggestion}, or change --from and --to")
    if (share := 1 - unknown_share(history, start, end)) < LEAST_KNOWN_SHARE:
        raise unreadable(history.source, place, f"has values for only {share:.0%} of the period", suggestion)
