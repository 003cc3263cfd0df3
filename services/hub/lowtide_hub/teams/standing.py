"""Each team's share beside its due, as users are shown them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lowtide.api.teams import Quota, Share, TeamSpec
from lowtide.resources import GPU_TYPE, Resources, unit_of
from lowtide_hub.teams.shares import STEADY_HOURS, dominant_resource, dominant_share, dues, within_quota


@dataclass(frozen=True)
class TeamWork:
    running: Resources = field(default_factory=Resources)
    waiting: Resources = field(default_factory=Resources)
    waiting_jobs: int = 0
    recent: Resources = field(default_factory=Resources)
    """In hours."""

    def wanted(self, quota: Quota) -> Resources:
        """What it would hold if room were no limit. GPUs that wait are taken to be of the types that run."""
        more = self.waiting.gpu / self.running.gpu if self.running.gpu else 0
        typed = {GPU_TYPE + name: count * more for name, count in self.running.gpu_types.items()}
        return self.running + within_quota(self.waiting + Resources.of(typed), quota.left_beside(self.running))


def shares_of(work: Mapping[str, TeamWork], specs: Mapping[str, TeamSpec], capacity: Resources) -> dict[str, Share]:
    """By team. One with no spec, as the admin, has a weight of 1 and no quota."""
    weights = {name: specs[name].weight if name in specs else 1 for name in work}
    wanted = {name: each.wanted(specs[name].quota if name in specs else Quota()) for name, each in work.items()}
    due = dues(wanted, weights, capacity)
    return {name: _share(each, weights[name], due[name], capacity) for name, each in work.items()}


def _share(work: TeamWork, weight: float, due: float, capacity: Resources) -> Share:
    current, recent = dominant_share(work.running, capacity), dominant_share(work.recent, capacity) / STEADY_HOURS
    resource = dominant_resource(work.running if current else work.waiting, capacity)
    held = f"{work.running[resource]:g} of the fleet's {capacity[resource]:g} {unit_of(resource)}"
    return Share(
        weight=weight,
        current=round(current, 6),
        recent=round(recent, 6),
        due=round(due, 6),
        resource=resource,
        running=work.running,
        waiting=work.waiting,
        waiting_jobs=work.waiting_jobs,
        summary=f"The team holds {_percent(current)} ({held}), and has lately held {_percent(recent)}. "
        f"With a weight of {weight:g} and the work that it has, it is due {_percent(due)}.",
    )


def _percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"
