"""What a receipt covers, before its carbon is known."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from lowtide.api.attempts import Attempt
from lowtide.api.receipts import Line, Receipt
from lowtide.messages.carbon import Span
from lowtide.messages.planning import Move
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.baselines import after_closures, baseline_start
from lowtide_hub.jobs.kinds import AsWorkload
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.receipt import Baseline


@dataclass(frozen=True)
class Stretch:
    site: Site
    start: datetime
    end: datetime
    before: Line | None = field(default=None, compare=False)
    """What it came to when it was last worked out."""
    watts_ratio: float = 1
    """What a run draws, over what its site states."""
    is_metered: bool = False

    @cached_property
    def span(self) -> Span:
        return Span(zone=self.site.zone, start=self.start, end=self.end)

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


@dataclass(frozen=True)
class Bill:
    demand: Resources
    runs: tuple[Stretch, ...]
    homes: tuple[Stretch, ...]
    """The same duration, started at once, on each cluster that may be its baseline."""
    home: str | None
    moves: tuple[Move, ...] = ()
    move_prices: dict[Move, float] = field(default_factory=dict)
    """Those that are known already. A move is priced once."""
    egress: dict[str, float] = field(default_factory=dict)
    """The price for each GB, of the moves' origins that had one."""
    awaits_meters: bool = False
    why_modelled: str = ""

    @property
    def is_metered(self) -> bool:
        """All of its runs are, or none is."""
        return self.runs[0].is_metered

    @property
    def spans(self) -> set[Span]:
        return {each.span for each in (*self.runs, *self.homes) if each.site.carbon_intensity is None}

    @property
    def unpriced_moves(self) -> set[Move]:
        return set(self.moves) - self.move_prices.keys()


def bill_for(job: Job, now: datetime, clusters: Mapping[str, Cluster] | None = None) -> Bill | None:
    """Every attempt that ran, against the same work run at once at home. None if nothing ran.

    `clusters` tell which windows and drains that work would have met.
    """
    runs = tuple(Stretch(attempt.site, *stretch) for attempt in job.attempts for stretch in attempt.stretches(now))
    if not runs or not job.baseline:
        return None
    started = [attempt for attempt in job.attempts if attempt.started_at]
    redone = [a for a in started[:-1] if (a.was_preempted or (a.sat_out and a.moved)) and not a.checkpointed]
    lost = sum((end - start for a in redone for start, end in a.stretches(now)), timedelta())
    if job.times_paused:
        ran = sum((run.end - run.start for run in runs), timedelta()) - lost
        lost += _overhead(job, [each for each in started if each not in redone], ran, now)
    bill = bill_of_runs(job, runs, job.baseline, [(a.site.cluster, a.moved) for a in started], lost, clusters)
    if any(run.site.has_meters for run in runs):
        return replace(bill, awaits_meters=True, why_modelled="its meters have not been read yet")
    return bill


def _overhead(job: Job, kept: Sequence[Attempt], ran: timedelta, now: datetime) -> timedelta:
    """The part of `ran` that its pauses cost. Saving is seen, and loading is not.

    So all that it ran beyond its stated runtime counts as loading, up to its grace for each restart.
    """
    savings = [each for attempt in kept for each in attempt.saving_times(job.spec.grace, now)]
    saving = sum(savings, timedelta())
    beyond = ran - saving - timedelta(minutes=job.stated_minutes or 0)
    return saving + max(timedelta(), min(beyond, job.spec.grace * len(savings)))


def bill_of_parts(job: Job, site: Site, parts: Iterable[tuple[datetime, datetime]], baseline: Baseline) -> Bill:
    """For a job that runs in these parts. What they take beyond its runtime is the cost of pausing."""
    runs = tuple(Stretch(site, start, end, watts_ratio=job.watts_ratio) for start, end in parts)
    overhead = sum((run.end - run.start for run in runs), timedelta()) - job.whole_runtime
    return bill_of_runs(job, runs, baseline, [(site.cluster, False)], max(timedelta(), overhead))


def bill_of_one_run(job: Job, site: Site, start: datetime, baseline: Baseline) -> Bill:
    """For a job that runs just as long as it said."""
    run = Stretch(site, start, start + job.whole_runtime, watts_ratio=job.watts_ratio)
    return bill_of_runs(job, (run,), baseline, [(site.cluster, False)])


def bill_of_runs(
    job: Job,
    runs: tuple[Stretch, ...],
    baseline: Baseline,
    parts: Iterable[tuple[str, bool]],
    lost: timedelta = timedelta(),
    clusters: Mapping[str, Cluster] | None = None,
) -> Bill:
    """`parts` are the clusters that it ran on, each with whether it was stopped there in order to move.

    `lost` is the time that stops cost it. At home it would have run only once, and unbroken.
    """
    duration = _length(runs) - lost
    # A job that was hurried past its `not_before` could evidently have started when it did.
    start = min(baseline_start(job), runs[0].start)
    if isinstance(job.spec.runs_as, AsWorkload) and job.attempts:
        start += runs[0].start - job.attempts[0].opened_at  # it would have waited in Kueue's queue anyway
    is_one_run = True
    if job.retried_at and (again := [run for run in runs if run.start >= job.retried_at]):
        # Without Lowtide too, what ran after a retry could not have run before it.
        if len(again) == len(runs):
            start = max(start, job.retried_at)
        elif start + duration - _length(again) < job.retried_at:
            is_one_run = False  # no one unbroken run stands for both
    weighed = after_closures(baseline, job, clusters, start, start + duration) if clusters else baseline
    sites = weighed.sites_on(runs[0].site.gpu_type) if is_one_run else ()
    at_once = tuple(Stretch(site, start, start + duration) for site in sites)
    moves = tuple(_moves(job, parts))
    egress = _egress(moves, (*baseline.sites, *(run.site for run in runs))) if moves else {}
    return Bill(job.spec.demand, runs, at_once, baseline.home, moves, egress=egress)


def _egress(moves: Iterable[Move], sites: Iterable[Site]) -> dict[str, float]:
    """Each origin's price, as the last of its sites has it."""
    prices = {site.cluster: site.prices.egress_gb for site in sites if site.prices}
    return {move.origin: price for move in moves if (price := prices.get(move.origin)) is not None}


def _length(runs: Iterable[Stretch]) -> timedelta:
    return sum((run.end - run.start for run in runs), timedelta())


def bill_behind(receipt: Receipt, demand: Resources) -> Bill:
    """The same stretches again, to settle them on better values."""
    runs, homes = (
        tuple(Stretch(x.site, x.start, x.end, x, x.watts_ratio, x.energy_basis == "metered") for x in lines)
        for lines in (receipt.runs, (*receipt.baseline, *receipt.passed_over))
    )
    home = receipt.home_cluster if receipt.baseline_assumed else receipt.baseline[0].site.cluster
    moves = [(Move(origin=x.origin, target=x.target, data_gb=x.data_gb), x.co2_g) for x in receipt.moves]
    prices = {move: co2_g for move, co2_g in moves if co2_g is not None}
    egress = {each.origin: each.egress_gb for each in receipt.moves if each.egress_gb is not None}
    metering = receipt.awaits_meters, receipt.why_modelled
    return Bill(demand, runs, homes, home, tuple(move for move, _ in moves), prices, egress, *metering)


def _moves(job: Job, parts: Iterable[tuple[str, bool]]) -> Iterator[Move]:
    """Its data is copied from home once to each cluster. A checkpoint follows it from wherever it last ran."""
    origin, has_checkpoint = job.data_home, False
    copies = {origin}
    for cluster, moved in parts:
        if origin and cluster not in copies:
            yield Move(origin=origin, target=cluster, data_gb=job.spec.data_gb)
        copies.add(cluster)
        if has_checkpoint := has_checkpoint or moved:
            origin, copies = cluster, {cluster}
