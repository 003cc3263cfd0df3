"""Says what was assumed of a job's runtime, and on how many runs that rests."""

from datetime import timedelta
from functools import lru_cache

from lowtide.durations import format_duration
from lowtide_hub.jobs.expectation import Expectation
from lowtide_hub.jobs.model import Job


def runtime_basis(job: Job) -> str:
    return _said(job.expected, job.stated_minutes, job.usual_minutes, job.allowed_minutes, bool(job.spec.deadline))


@lru_cache(maxsize=256)
def _said(known: Expectation | None, stated: float | None, usual: float, allowed: float, has_deadline: bool) -> str:
    states = f"States {_time(stated)}" if stated else "States no runtime"
    if not known:
        return f"{states}, which is taken as it is."
    allows, of_series = f"The plan allows for {_time(allowed)}", f"{_runs(known.runs)} of its series"
    half = ", so that it waits for at most half of its slack" * (has_deadline and not (stated or known.is_learned))
    if known.usual_minutes and not known.runs:
        of_team = f"{_runs(known.team_runs)} of its team"
        return f"{states}, and likely takes {_time(usual)}, by how far estimates were off in {of_team}. {allows}."
    if known.usual_minutes:
        return f"{states}, and usually takes {_time(usual)}, by {of_series}. {allows}{half}."
    if not stated:
        of_team = f" It goes by the longest among {_runs(known.team_runs)} of its team too." * bool(known.team_runs)
        return f"{states}, so {_time(usual)} is assumed, from {of_series}. {allows}{half}.{of_team}"
    how = "as a precaution, after" if known.is_precaution else "by how far estimates were off in"
    return f"{states}. {allows}, {how} {of_series} and {known.team_runs} of its team."


def _runs(count: int) -> str:
    return f"{count} run{'s' * (count != 1)}"


def _time(minutes: float) -> str:
    return format_duration(timedelta(minutes=minutes))
