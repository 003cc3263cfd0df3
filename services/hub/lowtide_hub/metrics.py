"""What the hub tells Prometheus."""

import collections
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from lowtide.api.receipts import Receipt
from lowtide.errors import Fault, Refusal
from lowtide.messages.jobs import JobEnded, JobPreempted
from lowtide.store.database import Database
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job
from lowtide_hub.store import ensembles, jobs, outbox, risks, webhooks

_BRIEF = (0.0001, 0.001, 0.01, 0.1, 1)
_SECONDS = (0.01, 0.05, 0.25, 0.5, 1, 2, 5, 10, 30, 120, 600)
_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)


class _CarbonCounters(NamedTuple):
    """Of receipts on one kind of intensity, as first written."""

    co2: Counter
    baseline: Counter
    compared: Counter
    """What the jobs that have a baseline emitted and moved. A saving can be negative, so it has no counter itself."""


@dataclass(slots=True)
class _Stage:
    """Times a stage of admission, and counts its refusal."""

    seconds: Histogram
    refusals: Counter
    began: float = 0

    def __enter__(self) -> None:
        self.began = time.perf_counter()

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.seconds.observe(time.perf_counter() - self.began)
        if isinstance(error, Refusal):
            self.refusals.inc()


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.jobs = Gauge("lowtide_jobs", "Jobs by phase", ["phase"], registry=registry)
        self.events = Counter("lowtide_job_events", "Events in jobs' histories", ["type"], registry=registry)
        self.late = Counter("lowtide_jobs_late", "Jobs that ended after their deadline", registry=registry)
        self.will_be_late = Gauge(
            "lowtide_jobs_will_be_late", "Unfinished jobs that are expected to miss their deadline", registry=registry
        )
        self.preemptions = Counter(
            "lowtide_preemptions",
            "Runs asked to stop for a job that would be late, by priority or share",
            ["ground"],
            registry=registry,
        )
        self.refusals = Counter(
            "lowtide_refusals",
            "Faults for which jobs were refused, without quotes and dry runs",
            ["rule"],
            registry=registry,
        )
        self.admissions = Counter(
            "lowtide_admissions",
            "Jobs admitted or refused, without quotes and dry runs",
            ["outcome", "group"],
            registry=registry,
        )
        self.stages = Histogram(
            "lowtide_admission_stage_seconds",
            "Time in each stage of admission, with quotes and dry runs",
            ["stage"],
            buckets=_BRIEF,
            registry=registry,
        )
        self.stage_refusals = Counter(
            "lowtide_admission_stage_refusals", "Jobs and quotes stopped, by stage", ["stage"], registry=registry
        )
        self._of_stage = cache(lambda stage: (self.stages.labels(stage), self.stage_refusals.labels(stage)))
        self.average = _CarbonCounters(
            Counter(
                "lowtide_co2_grams", "Carbon on receipts as first written, on average intensities", registry=registry
            ),
            Counter(
                "lowtide_baseline_co2_grams",
                "Baselines of the jobs that have a saving, on average intensities",
                registry=registry,
            ),
            Counter(
                "lowtide_compared_co2_grams",
                "Carbon and moves of the jobs that have a saving. The saving is their baselines less this",
                registry=registry,
            ),
        )
        self.marginal = _CarbonCounters(
            Counter(
                "lowtide_marginal_co2_grams",
                "Carbon on receipts, on marginal intensities. Never add it to that on average ones",
                registry=registry,
            ),
            Counter(
                "lowtide_marginal_baseline_co2_grams",
                "Baselines of the jobs that have a saving, on marginal intensities",
                registry=registry,
            ),
            Counter(
                "lowtide_marginal_compared_co2_grams",
                "Carbon and moves of the jobs that have a saving, on marginal intensities",
                registry=registry,
            ),
        )
        self.without_saving = Counter(
            "lowtide_jobs_without_saving", "Jobs whose receipt, as first written, has no saving", registry=registry
        )
        self.ensembles = Gauge("lowtide_ensembles", "Ensembles that have not ended", registry=registry)
        self.tasks = Gauge(
            "lowtide_ensemble_tasks",
            "Tasks of ensembles that have not ended: waiting or launched",
            ["state"],
            registry=registry,
        )
        self.ensemble_actions = Counter(
            "lowtide_ensemble_actions", "What ensembles' steps decided", ["action"], registry=registry
        )
        self.outbox = Gauge("lowtide_outbox_events", "Events stored but not yet published", registry=registry)
        self.webhooks_pending = Gauge(
            "lowtide_webhooks_pending", "Webhooks' deliveries that are still tried", registry=registry
        )
        self.webhook_attempts = Counter(
            "lowtide_webhook_attempts", "Attempts at deliveries: delivered or failed", ["outcome"], registry=registry
        )
        self.webhooks_given_up = Counter(
            "lowtide_webhooks_given_up", "Webhooks' deliveries that are no longer tried", registry=registry
        )
        self.leading = Gauge("lowtide_hub_leading", "1 on the replica that runs the loops", registry=registry)
        self.engine_lost = Gauge("lowtide_engine_lost", "1 while gates open without a plan", registry=registry)
        self.replan = Histogram(
            "lowtide_replan_seconds", "A turn of the scheduling cycle", buckets=_SECONDS, registry=registry
        )
        self.gate_delay = Histogram(
            "lowtide_gate_delay_seconds", "Planned start to open gate", buckets=_SECONDS, registry=registry
        )

    def watch_stage(self, stage: str) -> AbstractContextManager[object]:
        return _Stage(*self._of_stage(stage))

    def count_admitted(self, admitted: Iterable[Job]) -> None:
        for group, count in collections.Counter(job.spec.scaling_group for job in admitted).items():
            self.admissions.labels("admitted", group).inc(count)

    def count_refused(self, faults: Iterable[Fault], group: str) -> None:
        self.admissions.labels("refused", group).inc()
        for fault in faults:
            self.refusals.labels(fault.rule).inc()

    def count(self, changes: Sequence[Change]) -> None:
        for topic, count in collections.Counter(each.topic for change in changes for each in change.events).items():
            self.events.labels(topic.removeprefix("job.")).inc(count)
        for change in changes:
            for event in change.events:
                if isinstance(event, JobEnded) and (receipt := change.job.receipt):
                    self.late.inc(change.job.is_late(event.at))
                    self._count_receipt(receipt, change.job.earlier_receipt)
                elif isinstance(event, JobPreempted) and (cause := change.job.attempts[-1].preemption):
                    self.preemptions.labels(cause.ground).inc()

    def _count_receipt(self, receipt: Receipt, earlier: Receipt | None) -> None:
        """`earlier` was counted before the job was retried."""
        for run in (each for each in receipt.runs if not earlier or each.end > earlier.runs[-1].end):
            (self.marginal if run.kind.is_marginal else self.average).co2.inc(run.co2_g)
        if receipt.baseline_co2_g is None:
            self.without_saving.inc(not earlier or earlier.baseline_co2_g is not None)
        else:
            counters = self.average if receipt.marginal_co2_g is None else self.marginal
            baseline_g, compared_g = receipt.baseline_co2_g, receipt.co2_g + receipt.move_g
            if earlier and earlier.baseline_co2_g is not None:
                baseline_g, compared_g = (
                    baseline_g - earlier.baseline_co2_g,
                    compared_g - earlier.co2_g - earlier.move_g,
                )
            counters.baseline.inc(max(0, baseline_g))
            counters.compared.inc(max(0, compared_g))

    async def refresh(self, database: Database) -> None:
        async with database.read() as connection:
            for phase, count in (await jobs.count_by_phase(connection)).items():
                self.jobs.labels(phase).set(count)
            self.outbox.set(await outbox.backlog(connection))
            self.will_be_late.set(await risks.count_at_risk(connection))
            self.webhooks_pending.set(await webhooks.backlog(connection))
            unfinished = await ensembles.due(connection, _END_OF_TIME)
        self.ensembles.set(len(unfinished))
        self.tasks.labels("waiting").set(sum(group.waiting for each in unfinished for group in each.groups.values()))
        self.tasks.labels("launched").set(sum(len(each.out) for each in unfinished))
