"""Sums up the jobs that wait, and those that are expected, as a few loads in coarse steps."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from lowtide.messages.planning import WaitingJob
from lowtide.resources import GPU_TYPE, TOLERANCE
from lowtide_decision_engine.placement.fleet.entries import entry_of
from lowtide_decision_engine.placement.fleet.fluid import Load
from lowtide_decision_engine.placement.fleet.slotting import Fleet
from lowtide_decision_engine.placement.planner.model import Floats, Job

STEP, FEWEST_STEPS, MOST_STEPS = timedelta(hours=1), 24, 96
LONGEST_RUNTIME = timedelta(hours=24)
MOST_CLASSES, CASES = 24, 3


@dataclass(frozen=True)
class Steps:
    """The time that is priced. It begins with the fleet's first slot."""

    slots_each: int
    count: int
    arriving: int
    """Jobs are expected in this many. The steps after those give the last of them somewhere to go."""

    def means(self, by_slot: Floats) -> Floats:
        kept = by_slot[..., : self.count * self.slots_each]
        means: Floats = kept.reshape(*kept.shape[:-1], self.count, self.slots_each).mean(axis=-1)
        return means


def steps_for(fleet: Fleet, jobs: Sequence[Job]) -> Steps:
    """Far enough that a job which waits as long as it may still meets others, up to the horizon."""
    slot, slots = fleet.rules.slot, fleet.timeline.slots
    stays = [each.slack_seconds + min(each.runtime_seconds, LONGEST_RUNTIME.total_seconds()) for each in fleet.inflows]
    reach = max([max(stays) / slot.total_seconds(), *(job.last_slot + job.runtime for job in jobs)])
    end = min(slots, math.ceil(1.5 * reach))
    each = max(1, min(STEP // slot, end // FEWEST_STEPS), math.ceil(end / MOST_STEPS))
    return Steps(each, max(1, end // each), math.ceil(min(reach, end) / each))


def loads_of(fleet: Fleet, jobs: Sequence[Job], steps: Steps) -> Iterator[Load]:
    """The heaviest classes of these jobs, which are alike in every case, and then each inflow."""
    grid, count, step_seconds = fleet.model.grid, steps.count, steps.slots_each * fleet.rules.slot.total_seconds()
    intensity = steps.means(grid.intensity) * (1 + grid.wait_per_slot * steps.slots_each * np.arange(count))
    for alike in _classes(jobs, steps):
        load, kwh = _load_like(alike, intensity, steps)
        lasts = np.minimum([job.last_slot // steps.slots_each for job in alike], count - load.steps)
        yield load._replace(kwh=load.kwh + np.bincount(lasts, kwh, count))
    for inflow in fleet.inflows:
        seconds = min(inflow.runtime_seconds, LONGEST_RUNTIME.total_seconds())
        typical = WaitingJob(job_id="", demand=inflow.load, runtime_seconds=seconds, clusters=inflow.clusters)
        job, is_of_any_type = entry_of(fleet, typical).job, [not name.startswith(GPU_TYPE) for name in fleet.resources]
        load, kwh = _load_like([replace(job, demand=job.demand * is_of_any_type)], intensity, steps)
        arriving = kwh * step_seconds / seconds * (np.arange(count) < steps.arriving)
        arriving[0] /= 2  # on average they come halfway through it
        slack = round(min(inflow.slack_seconds / step_seconds, count))
        cases = np.array(inflow.spread) * fleet.rules.expected_load_percent / 100
        yield load._replace(
            windows=np.tri(count, k=slack, dtype=np.bool_) & load.windows.T, kwh=np.outer(cases, arriving)
        )


def _classes(jobs: Sequence[Job], steps: Steps) -> list[list[Job]]:
    """Jobs that run about as long, need the same resources, and may go to the same places."""
    classes = defaultdict[object, list[Job]](list)
    for job in jobs:
        length = round(math.log(max(1, job.runtime / steps.slots_each), 2.7))
        classes[length, (job.demand > 0).tobytes(), np.isinf(job.migration_g).tobytes()].append(job)
    return sorted(classes.values(), key=lambda alike: -sum(job.size for job in alike))[:MOST_CLASSES]


def _load_like(jobs: Sequence[Job], intensity: Floats, steps: Steps) -> tuple[Load, Floats]:
    """Their mean, as a load with no work whose windows all begin now; and each job's kWh."""
    runtimes = np.array([job.runtime for job in jobs]).clip(max=steps.count * steps.slots_each)
    by_region = np.array([job.kwh_per_slot for job in jobs]) * runtimes[:, None]
    kwh = by_region.mean(axis=1) + TOLERANCE
    moving = np.sum([job.migration_g for job in jobs], axis=0)
    return Load(
        steps=max(1, round(runtimes @ kwh / kwh.sum() / steps.slots_each)),
        g_per_kwh=(by_region.sum(axis=0)[:, None] * intensity + moving[:, None]) / kwh.sum(),
        use=runtimes @ np.array([job.demand for job in jobs]) / steps.slots_each / kwh.sum(),
        windows=np.tri(steps.count, dtype=np.bool_),
        kwh=np.zeros((CASES, steps.count)),
    ), kwh
