"""What the maintenance windows of members' clusters mean for an ensemble."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from lowtide.maintenance import MaintenanceWindow, Windows, window_within
from lowtide_hub.ensembles.model import Ensemble, GroupState
from lowtide_hub.ensembles.runtimes import RUNTIME_SLACK, UNKNOWN_SECONDS


def longest_task(group: GroupState) -> timedelta:
    """How long one of its tasks is expected to take at most."""
    seen = (max(x.runtime.longest_seconds, x.runtime.mean_seconds * RUNTIME_SLACK) for x in group.on.values())
    seconds = max([*seen, group.stated_seconds or 0]) or UNKNOWN_SECONDS
    return timedelta(seconds=min(seconds, 60 * most) if (most := group.spec.max_runtime_minutes) else seconds)


def barred_groups(ensemble: Ensemble, member: str, windows: Windows, now: datetime) -> dict[str, MaintenanceWindow]:
    """The groups whose tasks would run into a window if they were launched there now, each with that window."""
    groups = {name: each for name, each in ensemble.groups.items() if windows and member in each.on}
    found = {name: window_within(windows, now, now + longest_task(each)) for name, each in groups.items()}
    return {name: window for name, window in found.items() if window}


def why_shut(ensemble: Ensemble, member: str, windows: Windows, now: datetime) -> str:
    """Why maintenance lets no waiting task start there, or nothing."""
    barred = barred_groups(ensemble, member, windows, now)
    waiting = [name for name, each in ensemble.groups.items() if each.waiting and member in each.on]
    if waiting and barred.keys() >= set(waiting):
        return f"its tasks would run into its {barred[waiting[0]]}"
    return ""


def time_lost(ensemble: Ensemble, windows: Iterable[MaintenanceWindow], now: datetime, until: datetime) -> timedelta:
    """For how long before `until` one of these windows will keep tasks from starting."""
    lost, counted_to = timedelta(), now
    for window in sorted(windows, key=lambda each: each.start):
        task = max((longest_task(each) for each in ensemble.groups.values() if each.waiting), default=timedelta())
        if window.start < until and (end := min(window.end, until)) > counted_to:
            lost, counted_to = lost + end - max(counted_to, window.start - task), end
    return lost
