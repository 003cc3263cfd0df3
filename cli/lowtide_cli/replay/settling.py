"""What each strategy's runs really emitted and saved, by the hub's own receipts."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from operator import attrgetter

import numpy as np

from lowtide.api.receipts import Receipt
from lowtide.api.teams import ADMIN
from lowtide.carbon import Series
from lowtide.messages.carbon import Span
from lowtide.messages.planning import Place
from lowtide.sites import Site
from lowtide_cli.replay.grids import as_settled
from lowtide_cli.replay.markets import Markets
from lowtide_cli.replay.results import RUN_NOW, Parts, RunTotals, Score, SettledJob
from lowtide_cli.replay.steps import with_baselines
from lowtide_decision_engine.carbon.curve import Curve, Origin
from lowtide_decision_engine.placement.planner.problem import Migration
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.baselines import baseline_for, baseline_start
from lowtide_hub.jobs.model import Job
from lowtide_hub.receipts.bills import bill_of_one_run, bill_of_parts
from lowtide_hub.receipts.costs import spans_to_price
from lowtide_hub.receipts.pricing import price

PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


class Books:
    def __init__(
        self, clusters: Mapping[str, Cluster], actual: Mapping[str, Curve], migration: Migration, markets: Markets
    ) -> None:
        self._markets = markets
        self._clusters = clusters
        self._migration = migration
        self._actual = actual
        zones = (each.spec.followed_zone for each in clusters.values())
        self.is_marginal = all(zone and actual[zone].kind.is_marginal for zone in zones)
        """Every cluster's values are marginal, so the main totals are too."""

    def settle(
        self, jobs: Sequence[Job], started: Mapping[str, Mapping[str, Place]], parts: Mapping[str, Mapping[str, Parts]]
    ) -> dict[str, Score]:
        """Score running at once, and each strategy, which gives its places and its paused jobs' parts by job id."""
        runs: dict[str, list[SettledJob]] = {name: [] for name in (RUN_NOW, *started)}
        for job in with_baselines(jobs):
            receipts = _Receipts(job, self._clusters, self._actual, self._migration, self._markets)
            runs[RUN_NOW].append(receipts.run_now())
            for name, places in started.items():
                place = places[job.id]
                site = self._clusters[place.cluster].site_for(place.gpu_type)
                runs[name].append(receipts.run(site, place.start, parts[name].get(job.id, ())))
        return {
            name: replace(
                self._score(name, each),
                teams=self._grouped(name, each, attrgetter("team"), ADMIN),
                projects=self._grouped(name, each, lambda run: run.project or "", ""),
            )
            for name, each in runs.items()
        }

    def doubts(self, outcomes: Iterable[Score]) -> Iterator[str]:
        """Which zones lack actual values between the first arrival and the last end."""
        runs = [run for outcome in outcomes for run in outcome.runs]
        if not runs:
            return
        start, end = min(run.start for run in runs), max(run.end for run in runs)
        for zone, curve in self._actual.items():
            yield from (f"{zone}: {note}." for note in curve.notes)
            if lacking := 1 - curve.share_of(Origin.ACTUAL, start, end):
                yield (
                    f"{zone} has no actual value for {math.ceil(round(lacking * 100, 6))}% of the replayed time. "
                    "No saving is counted on a value that was filled in."
                )

    def _grouped(
        self, strategy: str, runs: Sequence[SettledJob], name_of: Callable[[SettledJob], str], unnamed: str
    ) -> dict[str, Score]:
        found = defaultdict[str, list[SettledJob]](list)
        for run in runs:
            found[name_of(run)].append(run)
        return {} if found.keys() == {unnamed} else {name: self._score(strategy, found[name]) for name in sorted(found)}

    def _score(self, strategy: str, runs: Sequence[SettledJob]) -> Score:
        costs = [run.cost for run in runs if run.cost is not None]
        pairs = [
            (run.baseline_cost, run.cost) for run in runs if run.baseline_cost is not None and run.cost is not None
        ]
        delays = [run.delay_minutes for run in runs] or [0]
        apart = [run for run in runs if run.is_marginal != self.is_marginal]
        return Score(
            **vars(_totals([run for run in runs if run.is_marginal == self.is_marginal])),
            strategy=strategy,
            runs=tuple(runs),
            late=sum(run.late for run in runs),
            late_through_waiting=sum(run.late_through_waiting for run in runs),
            delay_minutes={name: float(np.percentile(delays, percent)) for name, percent in PERCENTILES.items()},
            marginal=_totals(apart) if apart else None,
            cost=math.fsum(costs) if costs else None,
            baseline_cost=math.fsum(before for before, _ in pairs) if pairs else None,
            saved_cost=math.fsum(before - after for before, after in pairs) if pairs else None,
            jobs_without_cost=len(runs) - len(costs),
            teams={},
            projects={},
        )


class _Receipts:
    """One job's receipt for any place and start. The strategies share those that are the same."""

    def __init__(
        self,
        job: Job,
        clusters: Mapping[str, Cluster],
        actual: Mapping[str, Curve],
        migration: Migration,
        markets: Markets,
    ) -> None:
        self._markets = markets
        self._job = job
        self._clusters = clusters
        self._price_g = migration.price_g
        self._actual = actual
        self._baseline = baseline_for(job, clusters, job.submitted_at)
        self._carbon: dict[Span, Series] = {}
        self._receipts: dict[tuple[str, str | None, datetime, Parts], Receipt] = {}

    def run_now(self) -> SettledJob:
        """The job run as its baseline, which saves nothing."""
        at = baseline_start(self._job)
        if not self._baseline.sites:
            return self.run(min(self._sites_but_for_windows(), key=lambda site: self._receipt(site, at).co2_g), at)
        weighed = self._receipt(self._baseline.sites[0], at)
        line = min((*weighed.baseline, *weighed.passed_over), key=lambda x: (x.kind.is_marginal, x.filled, x.co2_g))
        run = self.run(line.site, at)
        run = replace(run, baseline_cost=None if run.baseline_cost is None else run.cost)
        return replace(run, baseline_co2_g=None if run.baseline_co2_g is None else run.co2_g, saved_by_place_g=0)

    def run(self, site: Site, start: datetime, parts: Parts = ()) -> SettledJob:
        job, receipt = self._job, self._receipt(site, start, parts)
        at_once = self._receipt(site, baseline_start(job))
        end = parts[-1][1] if parts else start + job.whole_runtime
        late = job.is_late(end - job.whole_runtime)
        return SettledJob(
            job_id=job.id,
            team=job.spec.team,
            cluster=site.cluster,
            gpu_type=site.gpu_type,
            start=start,
            end=end,
            watts=receipt.runs[0].watts,
            co2_g=receipt.co2_g + receipt.move_g,
            move_g=receipt.move_g,
            baseline_co2_g=receipt.baseline_co2_g,
            saved_by_place_g=at_once.saved_g or 0,
            is_marginal=receipt.runs[0].kind.is_marginal,
            watts_assumed=receipt.watts_assumed,
            delay_minutes=(start - baseline_start(job)) / timedelta(minutes=1),
            late=late,
            late_through_waiting=late and not job.is_late(baseline_start(job)),
            parts=parts,
            project=job.spec.project,
            cost=receipt.cost,
            baseline_cost=receipt.baseline_cost,
            part_costs=_part_costs(receipt),
        )

    def _sites_but_for_windows(self) -> tuple[Site, ...]:
        """Where run-now starts a job that maintenance leaves no baseline."""
        clusters = {
            name: each.model_copy(update={"spec": each.spec.model_copy(update={"maintenance": ()})})
            for name, each in self._clusters.items()
        }
        return baseline_for(self._job.model_copy(update={"homes": None}), clusters, self._job.submitted_at).sites

    def _receipt(self, site: Site, start: datetime, parts: Parts = ()) -> Receipt:
        if known := self._receipts.get(key := (site.cluster, site.gpu_type, start, parts)):
            return known
        bill = bill_of_one_run(self._job, site, start, self._baseline)
        if parts:
            bill = bill_of_parts(self._job, site, parts, self._baseline)
        for span in bill.spans - self._carbon.keys():
            self._carbon[span] = as_settled(self._actual[span.zone], span.zone, span.start, span.end)
        moves = {each: self._price_g(each.origin, each.target, each.data_gb) for each in bill.moves}
        electricity = {span: mean for span in spans_to_price(bill) if (mean := self._markets.settled(span))}
        return self._receipts.setdefault(key, price(bill, self._carbon, moves, electricity))


def _part_costs(receipt: Receipt) -> tuple[float | None, ...]:
    later = [line.cost for line in receipt.runs[1:]]
    return None if receipt.cost is None else receipt.cost - sum(filter(None, later)), *later


def _totals(runs: Sequence[SettledJob]) -> RunTotals:
    counted = [run for run in runs if run.baseline_co2_g is not None]
    baseline_g = math.fsum(run.baseline_co2_g or 0 for run in counted)
    saved_g = baseline_g - math.fsum(run.co2_g for run in counted)
    by_place_g = math.fsum(run.saved_by_place_g for run in counted)
    return RunTotals(
        co2_g=math.fsum(run.co2_g for run in runs),
        move_g=math.fsum(run.move_g for run in runs),
        baseline_co2_g=baseline_g if counted else None,
        saved_g=saved_g if counted else None,
        saved_percent=(100 * saved_g / baseline_g if baseline_g else 0) if counted else None,
        saved_by_place_g=by_place_g if counted else None,
        saved_by_time_g=saved_g - by_place_g if counted else None,
        jobs_without_saving=len(runs) - len(counted),
        co2_without_saving_g=math.fsum(run.co2_g for run in runs if run.baseline_co2_g is None),
    )
