"""Drives an ensemble through the hub's own admission and steps on a simulated clock. It decides nothing itself."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from lowtide.api.cluster_spec import ClusterSpec, Totals
from lowtide.api.ensemble_spec import EnsembleSpec
from lowtide.api.ensembles import Entry
from lowtide.carbon import Series
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.ensembles.admission import Admission
from lowtide_hub.ensembles.algorithms import BUILT_IN
from lowtide_hub.ensembles.changes import Result, count_results
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.ensembles.sizing import FleetSnapshot, with_first_sizes
from lowtide_hub.ensembles.step import take_step

NODE_WATTS = 1000.0
TOTALS = Totals(cpu_total=10_000, mem_total_gb=10_000)

Forecast = Callable[[str, datetime], Series]
"""A member's carbon, as it looks at that moment."""


class Run(NamedTuple):
    end: datetime
    job_id: str
    start: datetime
    member: str


@dataclass(frozen=True)
class Outcome:
    ensemble: Ensemble
    runs: list[Run]
    history: list[Entry]
    narrowings: int
    """How often a member's pace went back to narrow."""

    @property
    def hours(self) -> float:
        return (max(self.runs).end - self.ensemble.submitted_at) / timedelta(hours=1)

    @property
    def node_hours(self) -> float:
        return sum(member.held_node_seconds for member in self.ensemble.members.values()) / 3600

    @property
    def idle_node_hours(self) -> float:
        return self.node_hours - sum(member.worked_node_seconds for member in self.ensemble.members.values()) / 3600


def member(name: str, **fields: object) -> dict[str, Any]:
    return {"name": name, "cluster": name, "node": {"cpu": 1, "mem_gb": 1}, **fields}


def admitted(body: Mapping[str, Any], now: datetime) -> Ensemble:
    """Each member gets a cluster with room to spare."""
    spec = EnsembleSpec.model_validate({"name": "sweep", **body})
    specs = (ClusterSpec(name=each.cluster, geolocation="GB", resources=TOTALS) for each in spec.members)
    template = Submission(JobRequest(), "task", Catalog({each.name: Cluster(spec=each) for each in specs}), now)
    return Admission(Pipeline(), BUILT_IN, template).admit(spec, "000000", {})


def simulate(
    body: Mapping[str, Any],
    seconds: Mapping[str, Sequence[float]],
    now: datetime,
    forecast: Forecast | None = None,
    margin: timedelta = timedelta(),
    *,
    node_start: timedelta = timedelta(),
    room_for: int | None = None,
    **money: Any,
) -> Outcome:
    """`seconds` is how long each task of each group really takes. No task fails.

    A task waits until `node_start` after its member last grew. Each cluster has `room_for` nodes, or all that it needs.
    `money` goes into each `FleetSnapshot`.
    """
    ensemble, runs, history, narrowings = admitted(body, now), list[Run](), list[Entry](), 0
    room = {m.spec.cluster: m.footprint.times(room_for or m.spec.largest_size) for m in ensemble.members.values()}
    ensemble, watts = with_first_sizes(ensemble, FleetSnapshot(now, room)), dict.fromkeys(ensemble.members, NODE_WATTS)
    ready_at = dict.fromkeys(ensemble.members, now + node_start)
    live: list[Run] = []
    while due_at := ensemble.due_at:
        now, results = min(due_at, live[0].end) if live else due_at, {}
        while live and live[0].end <= now:
            run = heapq.heappop(live)
            took = (run.end - run.start).total_seconds()
            results[run.job_id] = Result("succeeded", run.end, took, took)
        carbon = {name: forecast(name, now) for name in ensemble.members} if forecast else {}
        started_at = {run.job_id: run.start for run in live if run.start <= now}
        free = {m.spec.cluster: room[m.spec.cluster] - m.footprint.times(m.size) for m in ensemble.members.values()}
        fleet = FleetSnapshot(
            now, free, watts_per_node=watts, carbon=carbon, started_at=started_at, margin=margin, **money
        )
        step = take_step(count_results(ensemble, results, now), fleet, BUILT_IN)
        for name, before in ensemble.members.items():
            narrowings += before.pace in ("wide", "hurry") and step.ensemble.members[name].pace == "narrow"
            if step.ensemble.members[name].size > before.size:
                ready_at[name] = now + node_start
        ensemble = step.ensemble
        history += step.history
        for job_id in step.launches:
            task = ensemble.out[job_id]
            start = max(now, ready_at[task.member])
            runs.append(Run(start + timedelta(seconds=seconds[task.group][task.index]), job_id, start, task.member))
            heapq.heappush(live, runs[-1])
    return Outcome(ensemble, runs, history, narrowings)
