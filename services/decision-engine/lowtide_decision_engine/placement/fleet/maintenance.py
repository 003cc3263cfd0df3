"""Rules out the starts from which a job would run into a cluster's maintenance."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lowtide.maintenance import Windows
from lowtide_decision_engine.placement.planner.model import Job

Barred = tuple[int, int, int]
"""A region, its first column that is ruled out, and the one after the last."""


def kept_clear(
    job: Job, windows: Sequence[Windows], origin: datetime, slot: timedelta, needs: timedelta, margin: timedelta
) -> Job:
    """The job without those starts. `windows` are by region, and it `needs` that long before one.

    Where it would have waited, it leaves a `margin` too, so that a gate that opens a moment late still lets it go.
    """
    first, count = job.first_slot, job.last_slot + 1 - job.first_slot
    barred: list[Barred] = []
    for region, each in ((region, each) for region, its_own in enumerate(windows) for each in its_own):
        last_start, end = (each.start - needs - origin) / slot, (each.end - origin) / slot
        if job.ready < end:
            begin = 0 if job.ready > last_start else max(1, math.floor(last_start - margin / slot) + 1 - first)
            barred += [(region, begin, min(count, math.ceil(end) - first))] * (begin < count)
    if not barred:
        return job
    clear = _mask(len(windows), count, tuple(barred))
    return replace(job, allowed=clear if job.allowed is None else clear & job.allowed)


@lru_cache(maxsize=512)
def _mask(regions: int, columns: int, barred: tuple[Barred, ...]) -> NDArray[np.bool_]:
    """Like jobs share one, since it is most of their memory."""
    clear = np.ones((regions, columns), np.bool_)
    for region, begin, stop in barred:
        clear[region, begin:stop] = False
    return clear
