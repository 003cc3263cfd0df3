"""The teams of a replay: their weights, quotas and homes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.teams import TeamSpec
from lowtide.errors import suggest_one_of
from lowtide.files.text import name_of, unreadable
from lowtide_cli.replay.bodies import read_named
from lowtide_cli.replay.listing import Listing

MOST_TEAMS = 10_000
_EXAMPLE = '[{"name": "vision", "weight": 2, "quota": {"cpu": 32}}]'


def read_teams(path: Path, clusters: Sequence[ClusterSpec]) -> tuple[TeamSpec, ...]:
    teams, names = read_named(path, TeamSpec, "team", _EXAMPLE, MOST_TEAMS), [each.name for each in clusters]
    for team in teams:
        if (home := team.home_cluster) and home.casefold() not in map(str.casefold, names):
            place, suggestion = f"team {team.name}: home_cluster", suggest_one_of(home, names)
            raise unreadable(name_of(path), place, f"{home!r} is not a known cluster", suggestion, home)
    return teams


def with_teams(listing: Listing, teams: Sequence[TeamSpec]) -> Listing:
    """Give each team one spelling, and its home to those of its jobs that name none."""
    spellings, homes = {each.name.casefold(): each.name for each in teams}, {t.name: t.home_cluster for t in teams}
    jobs = dict(listing.jobs)
    for row, job in listing.jobs.items():
        if job.team:
            team = spellings.setdefault(job.team.casefold(), job.team)
            jobs[row] = replace(job, team=team, home_cluster=job.home_cluster or homes.get(team))
    return replace(listing, jobs=jobs)


def team_notes(listing: Listing, teams: Sequence[TeamSpec]) -> Iterator[str]:
    """What the teams file leaves out, and what of it has no effect."""
    listed: Mapping[str, TeamSpec] = {each.name: each for each in teams}
    named = {job.team for job in listing.jobs.values() if job.team}
    if listed and (others := named - listed.keys()):
        yield f"Teams that the teams file does not list have a weight of 1 and no quota: {_some(others)}."
    if idle := listed.keys() - named:
        yield f"Teams that have no job in the trace: {_some(idle)}."
    if any(each.carbon_budget_g is not None or each.quota.jobs is not None for each in teams):
        yield "Carbon budgets, and quotas on the number of jobs, are not replayed."


def _some(names: set[str]) -> str:
    return ", ".join(sorted(names)[:10]) + f" and {len(names) - 10:,} more" * (len(names) > 10)
