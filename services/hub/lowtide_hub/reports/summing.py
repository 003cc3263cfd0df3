"""Adds receipts up, a batch at a time, so that a report of any size takes little memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from lowtide.api.receipts import Line, Receipt
from lowtide.api.reports import Adjustment, Dimension, Figures, Period, Row
from lowtide_hub.reports.method import MethodNotes
from lowtide_hub.reports.model import Report, with_verified
from lowtide_hub.reports.money import MoneySum
from lowtide_hub.reports.postings import Posting

_PERIODS: dict[Period, str] = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
_DIGITS = 12
_GRAMS = tuple(name for name in Figures.model_fields if name.endswith("_g"))


class _Sum:
    def __init__(self) -> None:
        self._jobs = self._jobs_without_saving = 0
        self._energy_kwh = self._actual_kwh = self._metered_kwh = 0.0
        self._grams = dict.fromkeys(_GRAMS, 0.0)
        self.money = MoneySum()

    def count(self, receipt: Receipt) -> None:
        self._jobs += 1
        self._jobs_without_saving += receipt.saved_g is None
        self.money.count(receipt)

    def add(self, receipt: Receipt, run: Line, share: float) -> None:
        """Add one run, with its share of the job's baseline and moves, to the figures of the run's own kind."""
        kind = "marginal_" if run.kind.is_marginal else ""
        self._energy_kwh += run.energy_kwh
        self._actual_kwh += run.energy_kwh * (receipt.basis == "actual")
        self._metered_kwh += run.energy_kwh * (run.energy_basis == "metered")
        self._grams[f"{kind}co2_g"] += run.co2_g
        self._grams["move_g"] += receipt.move_g * share
        self.money.add(receipt, run, share)
        if receipt.saved_g is not None and receipt.baseline_co2_g is not None:
            for part in ("", "assumed_" if receipt.baseline_assumed else "stated_"):
                self._grams[f"{kind}{part}baseline_co2_g"] += receipt.baseline_co2_g * share
                self._grams[f"{kind}{part}saved_g"] += (receipt.saved_g + receipt.co2_g) * share - run.co2_g

    def shares_without(self, other: "_Sum") -> dict[str, float | None]:
        """Its settled and its metered share, once some of its receipts are taken out."""
        energy_kwh = self._energy_kwh - other._energy_kwh
        parts = {
            "actual_share": self._actual_kwh - other._actual_kwh,
            "metered_share": self._metered_kwh - other._metered_kwh,
        }
        has_energy = energy_kwh > self._energy_kwh * 1e-9
        return {name: round(kwh / energy_kwh, 6) + 0.0 if has_energy else None for name, kwh in parts.items()}

    @property
    def figures(self) -> Figures:
        return Figures(
            jobs=self._jobs,
            jobs_without_saving=self._jobs_without_saving,
            energy_kwh=round(self._energy_kwh, _DIGITS + 3),
            actual_share=round(self._actual_kwh / self._energy_kwh, 6) if self._energy_kwh else None,
            metered_share=round(self._metered_kwh / self._energy_kwh, 6) if self._energy_kwh else None,
            **{name: round(value, _DIGITS) + 0.0 for name, value in self._grams.items()},
        ).model_copy(update=self.money.figures)


class _Net:
    """The postings of one row, less its reversals.

    Its shares are those of the receipts that stand in it, so a reversal of what is counted elsewhere has no part.
    """

    def __init__(self) -> None:
        self._added = _Sum()
        self._reversed: tuple[_Sum, _Sum] | None = None
        """All its reversals, and those of its own postings."""

    def sums_for(self, posting: Posting, *, reverses_its_own: bool) -> Sequence[_Sum]:
        if not posting.reverses:
            return (self._added,)
        self._reversed = self._reversed or (_Sum(), _Sum())
        return self._reversed if reverses_its_own else self._reversed[:1]

    @property
    def figures(self) -> dict[str, float | None]:
        added = dict(self._added.figures)
        if not self._reversed:
            return added
        every, own = self._reversed
        net = {name: _less(added[name], taken) for name, taken in every.figures}
        for name, jobs in self._added.money.jobs_in.items():
            if jobs == own.money.jobs_in[name] == every.money.jobs_in[name]:
                net[name] = None  # all that was known is taken back, and what is left was not free
        return net | self._added.shares_without(own)


def _less(added: float | None, taken: float | None) -> float | None:
    return added if taken is None else round((added or 0) - taken, _DIGITS + 3)


class Summing:
    def __init__(self, by: Sequence[Dimension], period: Period, since: datetime | None) -> None:
        self._by, self._period, self._since = with_verified(by), _PERIODS[period], since
        self._total, self._rows = _Net(), defaultdict[tuple[str, ...], _Net](_Net)
        self._adjustments = defaultdict[str, _Net](_Net)
        self._notes = MethodNotes()

    def add(self, postings: Iterable[Posting]) -> None:
        """A job that ran in several places has its baseline and moves shared among them by its time in each."""
        for posting in postings:
            job, receipt = posting.job, posting.job.receipt
            labels = {"team": job.team, "project": job.project or "", "user": job.user or ""}
            labels["user_verified"] = str(job.user_verified)
            labels["period"] = posting.at.strftime(self._period)
            in_report, in_row = self._holds_what_it_reverses(posting)
            wholes = [*self._total.sums_for(posting, reverses_its_own=in_report)]
            if month := posting.adjusts:
                wholes += self._adjustments[month].sums_for(posting, reverses_its_own=False)
            counted = set(wholes)
            seconds = [(line.end - line.start).total_seconds() for line in receipt.runs]
            in_all = sum(seconds)
            for line, lasted in zip(receipt.runs, seconds, strict=True):
                share = lasted / in_all if in_all else 1 / len(seconds)
                labels |= {"cluster": line.site.cluster, "zone": line.site.zone}
                row = self._rows[tuple(labels[name] for name in self._by)].sums_for(posting, reverses_its_own=in_row)
                counted.update(row)
                for each in (*row, *wholes):
                    each.add(receipt, line, share)
            for each in counted:
                each.count(receipt)
            self._notes.add(receipt)

    def _holds_what_it_reverses(self, posting: Posting) -> tuple[bool, bool]:
        """Whether the report does, and whether the posting's own rows do."""
        if not posting.reverses or (self._since and posting.reverses < self._since):
            return False, False
        is_same_period = posting.reverses.strftime(self._period) == posting.at.strftime(self._period)
        return True, is_same_period or "period" not in self._by

    @property
    def clusters(self) -> set[str]:
        return self._notes.clusters

    def report(self, until: datetime | None, now: datetime) -> Report:
        rows = (
            Row.model_validate(dict(zip(self._by, key, strict=True)) | self._rows[key].figures)
            for key in sorted(self._rows)
        )
        adjustments = (
            Adjustment.model_validate({"month": month, **self._adjustments[month].figures})
            for month in sorted(self._adjustments)
        )
        return Report(
            made_at=now,
            since=self._since,
            until=until,
            by=self._by,
            total=Figures.model_validate(self._total.figures),
            rows=tuple(rows),
            adjustments=tuple(adjustments),
            method=self._notes.method,
        )
