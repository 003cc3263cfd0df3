"""Adds receipts up, a batch at a time, so that a report of any size takes little memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from lowtide_hub.jobs.receipt import Line, Receipt
from lowtide_hub.reports.method import MethodNotes
from lowtide_hub.reports.model import Dimension, Figures, Period, Receipted, Report, Row
from lowtide_hub.reports.money import MoneySum

_PERIODS: dict[Period, str] = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
_DIGITS = 12
_GRAMS = tuple(name for name in Figures.model_fields if name.endswith("_g"))


class _Sum:
    def __init__(self) -> None:
        self._jobs = self._jobs_without_saving = 0
        self._energy_kwh = self._actual_kwh = 0.0
        self._grams = dict.fromkeys(_GRAMS, 0.0)
        self._money = MoneySum()

    def count(self, receipt: Receipt) -> None:
        self._jobs += 1
        self._jobs_without_saving += receipt.saved_g is None
        self._money.count(receipt)

    def add(self, receipt: Receipt, run: Line, share: float) -> None:
        """Add one run, with its share of the job's baseline and moves, to the figures of the run's own kind."""
        kind = "marginal_" if run.kind.is_marginal else ""
        self._energy_kwh += run.energy_kwh
        self._actual_kwh += run.energy_kwh * (receipt.basis == "actual")
        self._grams[f"{kind}co2_g"] += run.co2_g
        self._grams["move_g"] += receipt.move_g * share
        self._money.add(receipt, run, share)
        if receipt.saved_g is not None and receipt.baseline_co2_g is not None:
            for part in ("", "assumed_" if receipt.baseline_assumed else "stated_"):
                self._grams[f"{kind}{part}baseline_co2_g"] += receipt.baseline_co2_g * share
                self._grams[f"{kind}{part}saved_g"] += (receipt.saved_g + receipt.co2_g) * share - run.co2_g

    @property
    def figures(self) -> Figures:
        return Figures(
            jobs=self._jobs,
            jobs_without_saving=self._jobs_without_saving,
            energy_kwh=round(self._energy_kwh, _DIGITS + 3),
            actual_share=round(self._actual_kwh / self._energy_kwh, 6) if self._energy_kwh else None,
            **{name: round(value, _DIGITS) + 0.0 for name, value in self._grams.items()},
        ).model_copy(update=self._money.figures)


class Summing:
    def __init__(self, by: Sequence[Dimension], period: Period) -> None:
        self._by, self._period = tuple(dict.fromkeys(by)), _PERIODS[period]
        self._total, self._rows = _Sum(), defaultdict[tuple[str, ...], _Sum](_Sum)
        self._notes = MethodNotes()

    def add(self, jobs: Iterable[Receipted]) -> None:
        """A job that ran in several places has its baseline and moves shared among them by its time in each."""
        for job in jobs:
            receipt, keys = job.receipt, set()
            labels = {"team": job.team, "project": job.project or "", "user": job.user or ""}
            labels["period"] = job.ended_at.strftime(self._period)
            seconds = [(line.end - line.start).total_seconds() for line in receipt.runs]
            for line, lasted in zip(receipt.runs, seconds, strict=True):
                share = lasted / sum(seconds) if any(seconds) else 1 / len(seconds)
                labels |= {"cluster": line.site.cluster, "zone": line.site.zone}
                keys.add(key := tuple(labels[name] for name in self._by))
                self._rows[key].add(receipt, line, share)
                self._total.add(receipt, line, share)
            for counted in (self._total, *(self._rows[key] for key in keys)):
                counted.count(receipt)
            self._notes.add(receipt)

    def report(self, since: datetime | None, until: datetime | None, now: datetime) -> Report:
        rows = (
            Row.model_validate(dict(zip(self._by, key, strict=True)) | dict(self._rows[key].figures))
            for key in sorted(self._rows)
        )
        return Report(
            made_at=now,
            since=since,
            until=until,
            by=self._by,
            total=self._total.figures,
            rows=tuple(rows),
            method=self._notes.method,
        )
