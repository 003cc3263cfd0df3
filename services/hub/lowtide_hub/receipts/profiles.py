"""A baseline draws power as its runs did, in size and in time, so that metering alone makes no saving."""

from collections.abc import Sequence
from datetime import timedelta
from statistics import fmean

from lowtide.sites import Site
from lowtide_hub.receipts.bills import Bill, Stretch


def baseline_watts(site: Site, bill: Bill) -> float:
    """Its mean, if it ran there."""
    seconds = [run.seconds for run in bill.runs]
    return fmean(_watts_beside(site, bill), seconds if any(seconds) else None)


def pieces_of(home: Stretch, bill: Bill) -> list[tuple[Stretch, float]]:
    """A baseline's time, cut as its metered runs are, each piece with its weight in energy. Otherwise it is one piece.

    The runs are fitted into it, since it lacks any time that stops cost them.
    """
    if not bill.is_metered or len(bill.runs) == 1:
        return [(home, 1)]
    scale = (home.end - home.start) / sum((run.end - run.start for run in bill.runs), timedelta())
    pieces, done = [], timedelta()
    for run, watts in zip(bill.runs, _watts_beside(home.site, bill), strict=True):
        start, done = home.start + done * scale, done + (run.end - run.start)
        pieces.append((Stretch(home.site, start, min(home.end, home.start + done * scale)), watts * run.seconds))
    return pieces


def weighted(values: Sequence[tuple[float, float]]) -> float:
    """The mean of values, each with its weight. Equal ones give exactly that value."""
    figures, weights = zip(*values, strict=True)
    return float(figures[0]) if len(set(figures)) == 1 else fmean(figures, weights)


def _watts_beside(site: Site, bill: Bill) -> list[float]:
    return [site.on_gpus_of(run.site).watts_beside(run.site, bill.demand) * run.watts_ratio for run in bill.runs]
