"""The inputs of a replay, checked against each other before the long run begins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.teams import TeamSpec
from lowtide.carbon import zone_key
from lowtide.durations import format_duration
from lowtide.errors import suggest_one_of
from lowtide.figures import stamp
from lowtide.files.carbon import ZoneHistory, read_carbon, read_prices
from lowtide.files.tables import TableOptions
from lowtide.files.text import name_of, unreadable
from lowtide_cli.replay.admission import TraceAdmission
from lowtide_cli.replay.bodies import read_named
from lowtide_cli.replay.listing import Listing
from lowtide_cli.replay.results import TraceJob
from lowtide_cli.replay.teams import read_teams, team_notes, with_teams
from lowtide_cli.replay.trace import read_trace
from lowtide_hub.clusters.model import Cluster

MOST_CLUSTERS = 100
LEAST_KNOWN_SHARE = 0.5
"""With less of the period known, the result would say more of the filled gaps than of the grid."""
ENOUGH_HISTORY = timedelta(days=7)


@dataclass(frozen=True)
class Inputs:
    jobs: tuple[TraceJob, ...]
    """In the order of their arrival."""
    clusters: tuple[ClusterSpec, ...]
    teams: tuple[TeamSpec, ...]
    carbon: Mapping[str, ZoneHistory]
    """By each cluster's `geolocation`, as that is spelled."""
    prices: Mapping[str, ZoneHistory]
    """Of electricity, for the zones of the clusters that pay by it."""
    file_names: tuple[str, ...]
    skipped: Mapping[str, int]
    notes: tuple[str, ...]


def read_inputs(
    trace: Path,
    clusters: Path,
    carbon: Sequence[Path],
    options: TableOptions,
    slack_minutes: float | None = None,
    *,
    teams: Path | None = None,
    prices: Sequence[Path] = (),
) -> Inputs:
    specs = read_clusters(clusters)
    team_specs = read_teams(teams, specs) if teams else ()
    listing = with_teams(read_trace(trace, options, slack_minutes), team_specs)
    jobs = tuple(map(TraceAdmission(listing, specs, team_specs).admit, listing.jobs))
    histories = _by_geolocation(specs, read_carbon(carbon, options) if carbon else {}, name_of(clusters))
    for history in histories.values():
        _check_period(history, listing)
    unfit = sum(job.home_cluster is None for job in jobs) - sum(not job.home_cluster for job in listing.jobs.values())
    home_notes = [f"Jobs whose home could never run them are taken to have none: {unfit:,}."] if unfit else []
    carbon_notes = _carbon_notes(list(histories.values()), jobs)
    markets = _prices_of(specs, read_prices(prices, options), name_of(clusters))
    price_notes = [f"{each.source}: {note}." for each in markets.values() for note in each.notes]
    if prices and not markets:
        price_notes.append('--prices is not used, since no cluster has "prices": {"electricity": true}.')
    notes = dict.fromkeys((*listing.notes, *home_notes, *team_notes(listing, team_specs), *carbon_notes, *price_notes))
    names = tuple(Path(name_of(path)).name for path in (trace, clusters, teams, *carbon, *prices) if path)
    return Inputs(jobs, specs, team_specs, histories, markets, names, listing.skipped, tuple(notes))


def read_clusters(path: Path) -> tuple[ClusterSpec, ...]:
    example = '[{"name": "gb", "geolocation": "GB", "resources": {"cpu_total": 64, "mem_total_gb": 256}}]'
    return read_named(path, ClusterSpec, "cluster", example, MOST_CLUSTERS)


def _by_geolocation(
    specs: Sequence[ClusterSpec], histories: Mapping[str, ZoneHistory], source: str
) -> dict[str, ZoneHistory]:
    by_folded = {zone.casefold(): history for zone, history in histories.items()}
    followed = {zone: spec.name for spec in specs if (zone := spec.followed_zone)}
    for zone, cluster in followed.items():
        place = f"cluster {cluster}: geolocation"
        if not histories:
            suggestion = "Give a file with --carbon, or give the cluster a fixed carbon_intensity"
            raise unreadable(source, place, f"nothing gives the carbon of zone {zone!r}", suggestion, zone)
        if zone.casefold() not in by_folded:
            files = ", ".join(dict.fromkeys(each.source for each in histories.values()))
            suggestion = f"{suggest_one_of(zone, histories)}, or add its file with another --carbon"
            raise unreadable(source, place, f"there is no zone {zone!r} in {files}", suggestion, zone)
    return {zone: by_folded[zone.casefold()] for zone in followed}


def _prices_of(
    specs: Sequence[ClusterSpec], histories: Mapping[str, ZoneHistory], source: str
) -> dict[str, ZoneHistory]:
    by_key, found = {zone_key(zone): history for zone, history in histories.items()}, {}
    for site in (Cluster(spec=spec).site for spec in specs if spec.prices and spec.prices.electricity):
        if zone_key(site.zone) not in by_key:
            problem = f"nothing gives the price of electricity in zone {site.zone!r}"
            more = f"{suggest_one_of(site.zone, histories)}, or add its file with another --prices"
            suggestion = more if histories else "Give a file with --prices"
            raise unreadable(source, f"cluster {site.cluster}: prices", problem, suggestion, site.zone)
        found[site.zone] = by_key[zone_key(site.zone)]
    return found


def _check_period(history: ZoneHistory, listing: Listing) -> None:
    """The baseline runs every job on arrival, so that much must be known."""
    ends = {row: job.submitted_at + timedelta(minutes=job.runtime_minutes) for row, job in listing.jobs.items()}
    first, last = next(iter(listing.jobs)), max(ends, key=ends.__getitem__)
    start, end = listing.jobs[first].submitted_at, ends[last]
    suggestion = f"Give a carbon file that covers {stamp(start)} to {stamp(end)}"
    known_from, known_to = known_span(history, suggestion)
    cover = f"zone {history.zone} in {history.source}, which is known from {stamp(known_from)} to {stamp(known_to)}"
    if start < known_from:
        raise listing.refuse(first, "submitted_at", f"is before {cover}", f"{suggestion}, or remove the earlier jobs")
    if end > known_to:
        problem = f"is of a job that runs past the end of {cover}"
        raise listing.refuse(last, "submitted_at", problem, f"{suggestion}, or remove the later jobs")
    if (share := 1 - unknown_share(history, start, end)) < LEAST_KNOWN_SHARE:
        problem = f"has values for only {share:.0%} of the time in which the jobs ran"
        raise unreadable(history.source, f"zone {history.zone}", problem, suggestion)


def known_span(history: ZoneHistory, suggestion: str) -> tuple[datetime, datetime]:
    """From the start of its first known value to the end of its last. A history with none is refused."""
    if not len(known := np.flatnonzero(~np.isnan(history.values))):
        raise unreadable(history.source, f"zone {history.zone}", "has no known value", suggestion)
    return history.start + history.step * int(known[0]), history.start + history.step * int(known[-1] + 1)


def unknown_share(history: ZoneHistory, start: datetime, end: datetime) -> float:
    first, stop = (start - history.start) // history.step, -((history.start - end) // history.step)
    return float(np.isnan(history.values[first:stop]).mean())


def _carbon_notes(histories: Sequence[ZoneHistory], jobs: Sequence[TraceJob]) -> Iterator[str]:
    yield from (f"{each.source}: {note}." for each in histories for note in each.notes)
    if any(one.kind.differs_from(other.kind) for one in histories for other in histories):
        kinds = ", ".join(f"{each.zone} is {each.kind}" for each in histories)
        yield f"The zones have different kinds of intensity: {kinds}."
    if histories and (past := jobs[0].submitted_at - max(each.start for each in histories)) < ENOUGH_HISTORY:
        yield f"The carbon begins only {format_duration(past)} before the first job; the built-in forecast needs more."
    due = max(job.submitted_at + timedelta(minutes=job.deadline_minutes) for job in jobs)
    if short := [each.zone for each in histories if each.end < due]:
        yield f"The carbon of {', '.join(short)} ends before the last deadline, {stamp(due)}."
