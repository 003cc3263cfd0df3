"""Every strategy on the same jobs, on one virtual clock that jumps from event to event."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.teams import TeamSpec
from lowtide.durations import format_duration
from lowtide.files.carbon import ZoneHistory
from lowtide_cli.replay.estimates import Estimates
from lowtide_cli.replay.grids import Grids
from lowtide_cli.replay.hindsight import hindsight_bound_g, why_no_bound
from lowtide_cli.replay.markets import PUBLISHED_AHEAD, Markets
from lowtide_cli.replay.results import CLEANEST_NOW, GREEDY, LOWTIDE, RUN_NOW, Comparison, Score, TraceJob
from lowtide_cli.replay.settling import Books
from lowtide_cli.replay.strategies import Planning, Strategy
from lowtide_cli.replay.virtual_hub import as_admitted
from lowtide_decision_engine.placement.planner.search.anytime import prepare
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job

PLANNING: dict[str, Planning] = {CLEANEST_NOW: "none", GREEDY: "updates", LOWTIDE: "updates and passes"}


def compare(
    jobs: Sequence[TraceJob],
    clusters: Sequence[ClusterSpec],
    carbon: Mapping[str, ZoneHistory],
    settings: EngineSettings,
    *,
    teams: Sequence[TeamSpec] = (),
    prices: Mapping[str, ZoneHistory] | None = None,
    carbon_prices: Collection[float] = (),
    stay_home: bool = False,
    perfect_forecast: bool = False,
    hindsight: bool = False,
    played: Collection[str] = PLANNING,
    estimates: type[Estimates] = Estimates,
    progress: Callable[[float], None] = lambda share: None,
) -> Comparison:
    """Each job must have an id of its own and fit a cluster. `carbon` is by `geolocation`; `progress` gets 0 to 1.

    `prices` are of electricity, by zone. Lowtide is played again at each of `carbon_prices`.
    """
    prepare()
    rules, fleet = rules_from(settings), {spec.name: Cluster(spec=spec) for spec in clusters}
    followed = {zone: carbon[zone] for spec in clusters if (zone := spec.followed_zone)}
    grids = Grids(followed, settings, perfect_forecast=perfect_forecast)
    markets = Markets(prices or {}, rules.horizon, perfect_forecast=perfect_forecast)
    points = {
        each: LOWTIDE if each == rules.carbon_price else f"{LOWTIDE} at {each!r}" for each in sorted(carbon_prices)
    }
    terms = {name: (rules, PLANNING[name]) for name in played}
    terms |= {name: (replace(rules, carbon_price=each), PLANNING[LOWTIDE]) for each, name in points.items()}
    strategies = {name: Strategy(fleet, teams, grids, markets, *each, estimates(jobs)) for name, each in terms.items()}
    stay_home = stay_home or not rules.migration.allowed
    admitted = [as_admitted(_at_home(job) if stay_home else job) for job in jobs]
    arrivals = sorted(admitted, key=lambda job: job.submitted_at)
    asyncio.run(_play(arrivals, list(strategies.values()), lambda share: progress(share * (0.9 if hindsight else 1))))

    books = Books(fleet, grids.actual, rules.migration, markets)
    parts = {name: each.hub.parts for name, each in strategies.items()}
    outcomes = books.settle(admitted, {name: each.hub.started for name, each in strategies.items()}, parts)
    curve = tuple((each, outcomes[name]) for each, name in points.items())
    outcomes = {name: outcomes[name] for name in (RUN_NOW, *played)}
    notes = [*_method_notes(jobs, perfect_forecast), *_home_notes(jobs, stay_home), *_saving_notes(outcomes[LOWTIDE])]
    notes += books.doubts(outcomes.values())
    if any(spec.has_prices for spec in clusters):
        notes += _money_notes(outcomes[LOWTIDE], rules.carbon_price, bool(prices) and not perfect_forecast)
    bound_g = None
    if hindsight:
        if not (why_none := why_no_bound(arrivals, fleet, grids.actual)):
            bound_g = hindsight_bound_g(arrivals, fleet, grids.actual, rules)
        notes.append(_hindsight_note(bound_g, why_none, rules.slot))
    progress(1)
    return Comparison(
        outcomes=outcomes,
        hindsight_bound_g=bound_g,
        forecast="perfect" if perfect_forecast else "built-in",
        stay_home=stay_home,
        signal="marginal" if books.is_marginal else "average",
        notes=tuple(notes),
        carbon_price=rules.carbon_price,
        curve=curve,
    )


def _at_home(job: TraceJob) -> TraceJob:
    return replace(job, affinity_clusters=(job.home_cluster,)) if job.home_cluster else job


async def _play(arrivals: Sequence[Job], strategies: Sequence[Strategy], progress: Callable[[float], None]) -> None:
    """The strategies advance together only so that they can share each forecast."""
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
                if wake := await strategy.step(new, now):
                    wakes[strategy] = wake
        progress(sum(len(strategy.hub.started) for strategy in strategies) / (len(arrivals) * len(strategies)))
        await asyncio.sleep(0)  # lets Ctrl-C in


def _method_notes(jobs: Sequence[TraceJob], perfect_forecast: bool) -> Iterator[str]:
    if perfect_forecast:
        yield "A what-if: the forecast is perfect, which no real one is."
    if pausable := sum(job.pausable for job in jobs):
        yield f"Pausable jobs ({pausable:,}) lose no time to a pause here, though each pause must be worth its cost."
    yield "Lowtide runs its own scheduling cycle here. Only its search for a better plan is shorter than in a fleet."
    if all(job.is_runtime_known for job in jobs):
        yield "Each job's runtime is taken as known when it is submitted."
    else:
        yield "Jobs run for their true times, while plans see only their estimates and the runs that have ended."


def _home_notes(jobs: Sequence[TraceJob], stay_home: bool) -> Iterator[str]:
    if stay_home:
        yield "No job leaves its home: they shift in time only."
    elif with_data := sum(bool(job.data_gb and job.home_cluster) for job in jobs):
        yield f"Jobs with data ({with_data:,}) leave home only by a route in LOWTIDE_NETWORK_G_PER_GB."
    else:
        yield "No job has data at home, so each is free to move."
    if homeless := sum(job.home_cluster is None for job in jobs):
        yield (
            f"For jobs with no home cluster ({homeless:,}), the baseline is the cleanest cluster that fits them."
            + " They may still run on any, and gain nothing by place." * stay_home
        )


def _saving_notes(score: Score) -> Iterator[str]:
    if assumed := sum(run.watts_assumed for run in score.runs):
        yield (
            f"For jobs on or against a cluster whose watts are assumed ({assumed:,}), the saving is counted at equal "
            "watts. State each cluster's watt_cpu, watt_gpu and pue before you quote grams."
        )
    if uncounted := sum(run.baseline_co2_g is None for run in score.runs):
        yield (
            f"Jobs with no saving ({uncounted:,}) are in no saving or baseline: some of their carbon was filled in, "
            "they crossed between a marginal and an average zone, or maintenance was in their baseline's way."
        )


def _money_notes(score: Score, carbon_price: float, forecasts_prices: bool) -> Iterator[str]:
    yield (
        f"Greedy and Lowtide plan to spend at most {carbon_price:,.10g} for a tonne saved (LOWTIDE_CARBON_PRICE), "
        "unless a deadline needs more. The cleanest cluster and the hindsight bound ignore cost."
    )
    if forecasts_prices:
        ahead = format_duration(PUBLISHED_AHEAD)
        yield f"Plans see {ahead} of electricity prices ahead, and then the last week's mean for the time of day."
    if score.jobs_without_cost:
        yield f"Jobs whose cost is unknown, for lack of a price ({score.jobs_without_cost:,}), are in no sum of money."


def _hindsight_note(bound_g: float | None, why_none: str, slot: timedelta) -> str:
    if bound_g is None:
        why_none = why_none or "no plan was found that keeps every deadline, or they lie too far ahead"
        return f"There is no hindsight bound: {why_none}."
    return f"The hindsight bound is for plans that keep every deadline, in slots of {format_duration(slot)}."
