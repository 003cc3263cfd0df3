"""What a completed job teaches, and what the histories then say of another."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta

from lowtide.runtimes import LONGEST_MINUTES, PRECAUTION
from lowtide_hub.jobs.expectation import ENOUGH_RUNS, Expectation
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, Phase, State
from lowtide_hub.runtimes.history import CompletedRun, History

Key = tuple[str, str]
"""A team and one of its series, or `WHOLE_TEAM`."""
Histories = Mapping[Key, History]

WHOLE_TEAM = ""
SERIES_RUNS, TEAM_RUNS = 50, 200
"""How many of the latest are kept."""
NOTICEABLE = 1.15
"""A waiting job is planned again only for a change by more than this factor."""

_NO_HISTORY = History()


def keys_of(team: str, series: str) -> set[Key]:
    return {(team, WHOLE_TEAM), (team, series)}


def runs_kept(key: Key) -> int:
    return TEAM_RUNS if key[1] == WHOLE_TEAM else SERIES_RUNS


def lessons(ended: Iterable[Job]) -> Iterator[tuple[Key, CompletedRun]]:
    """Each completed job's run, for its series and its team: the time that its parts ran, less their pauses."""
    for job in ended:
        if job.result is not Phase.COMPLETED or not job.expected:
            continue
        parts = [*(each for each in job.attempts[:-1] if each.checkpointed), *job.attempts[-1:]]
        ran = sum((each.run_time(each.ended_at) for each in parts if each.ended_at), timedelta())
        # After a restore, parts may be missing. And a run that ended unseen has no length.
        if ran > timedelta() and not job.restored:
            run = CompletedRun(ran / timedelta(minutes=1), job.stated_minutes)
            yield from ((key, run) for key in keys_of(job.spec.team, job.expected.series))


def expect(histories: Histories, team: str, series: str, stated_minutes: float | None) -> Expectation:
    """Go by the series' runs. While it has too few, go by the team's too."""
    own = histories.get((team, series), _NO_HISTORY) if series else _NO_HISTORY
    seen = own.predict(stated_minutes) if own.is_like(stated_minutes) else None
    runs, of_team = len(own.runs) if seen else 0, histories.get((team, WHOLE_TEAM), _NO_HISTORY)
    usual, team_runs, is_precaution = None, 0, False
    if seen and (runs >= ENOUGH_RUNS or stated_minutes is None):
        usual, least, high = _rounded(seen.usual), seen.p95, seen.p99
    elif stated_minutes is None:
        least, high, team_runs = 0, of_team.long_minutes, len(of_team.runs)
    else:
        errors, longest = of_team.errors, seen.longest if seen else 0
        high, team_runs = max(stated_minutes * errors.p99, longest * PRECAUTION), errors.runs
        is_precaution = errors.have_held and longest <= stated_minutes
        least = 0 if is_precaution else max(stated_minutes * errors.p95, longest)
    return Expectation(
        series=series,
        is_stated=stated_minutes is not None,
        usual_minutes=usual,
        high_minutes=_rounded(high),
        least_minutes=_rounded(least),
        runs=runs,
        team_runs=team_runs,
        is_precaution=is_precaution,
    )


def relearned(job: Job, histories: Histories) -> Change | None:
    """Give a waiting job what is now known, and have it planned again. None if that would change little."""
    if job.state is not State.WAITING or job.move or job.resumes_at or not job.expected:
        return None
    change = Change(job).amend(expected=expect(histories, job.spec.team, job.expected.series, job.stated_minutes))
    before, after = ((each.usual_minutes, each.allowed_minutes) for each in (job, change.job))
    if not differ(before, after):
        return None
    return change.amend(plan=None, blocked="", first_estimate_g=job.first_estimate_g * after[0] / before[0])


def differ(before: Iterable[float], after: Iterable[float]) -> bool:
    return any(max(pair) > NOTICEABLE * min(pair) for pair in zip(before, after, strict=True))


def _rounded(minutes: float) -> float:
    return min(float(f"{minutes:.4g}"), LONGEST_MINUTES)
