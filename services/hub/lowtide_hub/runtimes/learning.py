"""What a completed job teaches, and what the histories then say of another."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta

from lowtide.api.jobs import Phase
from lowtide.runtimes import LONGEST_MINUTES
from lowtide_hub.jobs.expectation import Expectation
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, State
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
    """The histories that `expect` reads."""
    return {(team, WHOLE_TEAM), (team, series), predictions_of(team)}


def predictions_of(team: str) -> Key:
    """The team's runs, each with what its series predicted in place of its estimate. No team's name has a slash."""
    return f"{team}/predictions", WHOLE_TEAM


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
        if ran > timedelta() and not job.restored and not _may_have_saved_unseen(job):
            team, run = job.spec.team, CompletedRun(ran / timedelta(minutes=1), job.stated_minutes)
            yield from (((team, series), run) for series in {WHOLE_TEAM, job.expected.series})
            if job.expected.runs and job.expected.usual_minutes:
                yield predictions_of(team), CompletedRun(run.minutes, job.expected.usual_minutes)


def _may_have_saved_unseen(job: Job) -> bool:
    """A run that was cancelled, or that failed, may have left a checkpoint, from which its retry had less to do."""
    before = job.attempts[: job.attempts_before_retry]
    return job.spec.checkpoints and any(each.started_at and not each.checkpointed for each in before)


def expect(histories: Histories, team: str, series: str, stated_minutes: float | None) -> Expectation:
    """Go by the series' runs, weighed by what its team's have shown. With none, go by the team's alone."""
    own = histories.get((team, series), _NO_HISTORY) if series else _NO_HISTORY
    runs = len(own.runs) if own.is_like(stated_minutes) else 0
    of_team = histories.get((team, WHOLE_TEAM), _NO_HISTORY)
    usual, team_runs, is_precaution = None, 0, False
    if runs:
        spread = histories.get(predictions_of(team), _NO_HISTORY).usual_spread
        usual, p90, p95, high = own.predict(stated_minutes, of_team.errors, spread)
        least = p90 if stated_minutes else p95  # a stated runtime is a second guard, as no less is ever allowed
    elif stated_minutes is None:
        least, high, team_runs = 0, of_team.long_minutes, len(of_team.runs)
    else:
        errors = of_team.errors
        high, team_runs, is_precaution = stated_minutes * errors.p99, errors.runs, errors.have_held
        least = 0 if is_precaution else stated_minutes * errors.p95
        corrected = of_team.corrected(stated_minutes)
        usual = corrected if differ([corrected], [stated_minutes]) else None
    return Expectation(
        series=series,
        is_stated=stated_minutes is not None,
        usual_minutes=usual and _rounded(usual),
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
