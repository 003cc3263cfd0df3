"""Every strategy on the same jobs, on one virtual clock that jumps from event to event."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from lowtide.durations import format_duration
from lowtide.files.carbon import ZoneHistory
from lowtide_cli.replay.grids import Grids
from lowtide_cli.replay.hindsight import hindsight_bound_g
from lowtide_cli.replay.results import CLEANEST_NOW, GREEDY, LOWTIDE, RUN_NOW, Comparison, TraceJob
from lowtide_cli.replay.settling import Books
from lowtide_cli.replay.strategies import REPLAN_EVERY, CleanestNow, Greedy, Lowtide, Strategy
from lowtide_cli.replay.virtual_hub import VirtualHub, as_admitted
from lowtide_decision_engine.planner.search.anytime import prepare
from lowtide_decision_engine.planning import rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.clusters.model import Cluster, ClusterSpec
from lowtide_hub.jobs.model import Job
from lowtide_hub.scheduling.gates import GateRules


def compare(
    jobs: Sequence[TraceJob],
    clusters: Sequence[ClusterSpec],
    carbon: Mapping[str, ZoneHistory],
    settings: EngineSettings,
    *,
    perfect_forecast: bool = False,
    hindsight: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Comparison:
    """Each job must have an id of its own and fit a cluster. `carbon` is by `geolocation`; `progress` gets 0 to 1."""
    prepare()
    rules, fleet = rules_from(settings), {spec.name: Cluster(spec=spec) for spec in clusters}
    followed = {zone: carbon[zone] for spec in clusters if (zone := spec.followed_zone)}
    grids = Grids(followed, settings, perfect_forecast=perfect_forecast)
    gates = GateRules(rules.slot, rules.margin, engine_patience=timedelta())
    strategies: dict[str, Strategy] = {
        CLEANEST_NOW: CleanestNow(VirtualHub(fleet, gates), grids),
        GREEDY: Greedy(VirtualHub(fleet, gates), grids, rules),
        LOWTIDE: Lowtide(VirtualHub(fleet, gates), grids, rules),
    }
    admitted = [as_admitted(job) for job in jobs]
    arrivals = sorted(admitted, key=lambda job: job.submitted_at)
    for started in _play(arrivals, list(strategies.values())):
        progress(started / (len(jobs) * len(strategies)) * (0.9 if hindsight else 1))

    books = Books(admitted, fleet, grids.actual)
    outcomes = {RUN_NOW: books.run_now()} | {name: books.settle(name, s.hub.started) for name, s in strategies.items()}
    bound_g = hindsight_bound_g(arrivals, fleet, grids.actual, rules) if hindsight else None
    notes = [*_method_notes(jobs, perfect_forecast), *books.doubts(outcomes.values())]
    if hindsight:
        notes.append(_hindsight_note(bound_g, rules.slot))
    progress(1)
    return Comparison(
        outcomes[RUN_NOW].co2_g, outcomes, bound_g, "perfect" if perfect_forecast else "built-in", tuple(notes)
    )


def _play(arrivals: Sequence[Job], strategies: Sequence[Strategy]) -> Iterator[int]:
    """Yields the count of starts so far. The strategies advance together only so that they can share each forecast."""
    to_come = deque(arrivals)
    wakes: dict[Strategy, datetime] = {}
    while to_come or wakes:
        now = min([*wakes.values(), *([to_come[0].submitted_at] if to_come else [])])
        new = []
        while to_come and to_come[0].submitted_at == now:
            new.append(to_come.popleft())
        for strategy in strategies:
            if new or wakes.get(strategy) == now:
                wakes.pop(strategy, None)
                if wake := _step(strategy, new, now):
                    wakes[strategy] = wake
        yield sum(len(strategy.hub.started) for strategy in strategies)


def _step(strategy: Strategy, new: Sequence[Job], now: datetime) -> datetime | None:
    """Returns when something next happens to a job that waits."""
    hub = strategy.hub
    hub.end_runs(now)
    for job in new:
        hub.submit(job)
    wake = strategy.act(now)
    return min(filter(None, (wake, hub.next_end()))) if hub.waiting else None


def _method_notes(jobs: Sequence[TraceJob], perfect_forecast: bool) -> Iterator[str]:
    if perfect_forecast:
        yield "A what-if: the forecast is perfect, which no real one is."
    yield (
        f"Lowtide plans all waiting jobs together every {format_duration(REPLAN_EVERY)} here, with a short search, and "
        "fits new jobs in between. A running Lowtide replans at every change, and searches for longer."
    )
    yield "Each job's runtime is taken as known when it is submitted, and its data as free to move."
    if homeless := sum(job.home_cluster is None for job in jobs):
        yield f"For jobs with no home cluster ({homeless:,}), the baseline is the mean of the clusters that fit them."


def _hindsight_note(bound_g: float | None, slot: timedelta) -> str:
    if bound_g is None:
        return "There is no hindsight bound: no plan was found that keeps every deadline, or they lie too far ahead."
    return f"The hindsight bound is for plans that keep every deadline, in slots of {format_duration(slot)}."
