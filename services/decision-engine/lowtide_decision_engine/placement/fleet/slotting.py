"""Turns clusters in real time into a model in slots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowtide.carbon import zone_key
from lowtide.maintenance import Windows
from lowtide.messages.planning import Hold, Inflow, Offer, Place, WaitingJob, amounts_of, counted_in
from lowtide.queue_order import Rank
from lowtide.resources import GPU_TYPE, RESOURCE_UNITS, Resources
from lowtide.sites import Site, SpotCarbon, spot_carbon
from lowtide_decision_engine.carbon.curve import EPOCH, Curve
from lowtide_decision_engine.carbon.waiting import price_of_waiting
from lowtide_decision_engine.placement.fleet.comparing import Comparisons
from lowtide_decision_engine.placement.fleet.rules import Rules
from lowtide_decision_engine.placement.fleet.spending import Limit, Spending
from lowtide_decision_engine.placement.planner.model import Floats, Grid, Job, Model, Spot
from lowtide_decision_engine.prices.curve import PriceCurve

Ints = NDArray[np.intp]

LONGEST_RUNTIME = timedelta(days=36500)
"""So that no estimate can push a date off the calendar."""
UNCOUNTED = 1e6
"""The room in a resource that is not counted on a cluster."""
FORGIVEN_SPILL = 0.1
"""A run starts a moment after its plan. If it then reaches only this far into a slot, a job planned there stays."""


@dataclass(frozen=True)
class Timeline:
    origin: datetime
    slot: timedelta
    slots: int

    @property
    def end(self) -> datetime:
        return self.start_of(self.slots)

    def start_of(self, slot: int) -> datetime:
        return self.origin + slot * self.slot

    def slot_of(self, moment: datetime) -> int:
        return (moment - self.origin) // self.slot

    def touched(self, start: datetime, end: datetime) -> tuple[int, int]:
        """The first slot, and the one after the last."""
        return (start - self.origin) // self.slot, -((self.origin - end) // self.slot)

    def in_slots(self, unix_times: Floats) -> Floats:
        """Since the origin. Rounding keeps a time on a slot's edge from straying over it."""
        return ((unix_times - self.origin.timestamp()) / self.slot.total_seconds()).round(4)


class Booking(NamedTuple):
    """A `Place` that is cheap to make and to send to the solver."""

    cluster: str
    start: float
    """As a Unix time."""
    gpu_type: str | None

    @classmethod
    def of(cls, place: Place) -> "Booking":
        return cls(place.cluster, place.start.timestamp(), place.gpu_type)

    @property
    def place(self) -> Place:
        return Place(cluster=self.cluster, start=datetime.fromtimestamp(self.start, UTC), gpu_type=self.gpu_type)


@dataclass(frozen=True, eq=False)
class Entry:
    """One waiting job on one type of GPU, in real time and in slots."""

    waiting: WaitingJob
    planned: Booking | None
    gpu_type: str | None
    rank: Rank
    may_wait: bool
    """Whether waiting can help it: it is flexible, and no longer than the horizon."""
    earliest: datetime
    runtime: timedelta
    job: Job
    """If it may wait, its window ends at its latest start. It may use only regions that are measured alike."""
    unbounded: Job
    """The same job, free to start anywhere in the horizon, in any of its regions, at any cost."""
    limit: Limit | None = None
    """Set if the carbon price bears on it."""
    may_wait_until: int = 0
    """With a limit: the last slot for which it can wait, to keep within that."""

    @property
    def demand(self) -> Resources:
        return self.waiting.demand.with_gpu_type(self.gpu_type)

    @property
    def longest_runtime(self) -> timedelta:
        return min(self.waiting.longest_runtime, LONGEST_RUNTIME)

    def is_unlike(self, region: int) -> bool:
        """Whether carbon is measured otherwise there, so that it goes there only for room or for its deadline."""
        return bool(self.job.migration_g[region] != self.unbounded.migration_g[region])

    def is_for_carbon(self, spot: Spot) -> bool:
        """Whether the spot is one that it would choose as the cleanest, and not as the first room."""
        is_in_window = self.may_wait and spot.slot <= self.job.last_slot
        return is_in_window and not self.is_unlike(spot.region) and not self.is_dear(spot)

    def is_dear(self, spot: Spot) -> bool:
        """Whether the spot is not known to be within the carbon price."""
        return bool(self.limit and not self.limit.allows(spot))

    def is_late(self, start: datetime) -> bool:
        deadline = self.waiting.own_deadline if self.waiting.maintenance_seconds else self.waiting.deadline
        return deadline is not None and start + self.runtime > deadline


@dataclass(frozen=True)
class Fleet:
    now: datetime
    rules: Rules
    timeline: Timeline
    resources: tuple[str, ...]
    """The names along the first axis of all room."""
    offers: Sequence[Offer]
    curves: Sequence[Curve]
    """One for each offer."""
    comparisons: Comparisons
    spill: Floats
    """The room that holds take only with their forgiven ends. It is shaped like the model's capacity."""
    model: Model
    """Its capacity is the room that its jobs may take."""
    entries: Sequence[Entry] = ()
    inflows: Sequence[Inflow] = ()
    """Of jobs yet to arrive. They are not in the model."""
    overdue: frozenset[str] = frozenset()
    """The ids of the jobs that have waited too long for room."""
    spending: Spending | None = None
    """Set if any cluster has prices."""

    @cached_property
    def is_shared(self) -> bool:
        """Whether its jobs are those of several teams."""
        return len({entry.waiting.team for entry in self.entries}) > 1

    @cached_property
    def is_overloaded(self) -> bool:
        """Whether one of those teams has waited so long that no other may go ahead of its turn."""
        return self.is_shared and any(map(self.is_overdue, self.entries))

    @cached_property
    def maintenance(self) -> tuple[Windows, ...]:
        """The windows that have not ended, by region. Empty if there are none."""
        found = tuple(tuple(each for each in offer.maintenance if each.end > self.now) for offer in self.offers)
        return found if any(found) else ()

    @property
    def axes(self) -> tuple[tuple[str, ...], tuple[str, ...], Timeline]:
        return self.resources, self.model.regions, self.timeline

    def is_overdue(self, entry: Entry) -> bool:
        return entry.job.job_id in self.overdue

    def site(self, entry: Entry, region: int) -> Site:
        return self.offers[region].site_for(entry.gpu_type)

    def booking(self, entry: Entry, spot: Spot) -> Booking:
        return Booking(self.model.regions[spot.region], self.start(entry, spot.slot).timestamp(), entry.gpu_type)

    def start(self, entry: Entry, slot: int) -> datetime:
        return max(self.timeline.start_of(slot), entry.earliest)

    def spot_at(self, booking: Booking) -> Spot:
        slots = (booking.start - self.timeline.origin.timestamp()) / self.timeline.slot.total_seconds()
        return Spot(self.model.regions.index(booking.cluster), math.floor(round(slots, 7)))

    def carbon(self, entry: Entry, spot: Spot, beside: int) -> SpotCarbon:
        """Of the real run, at the watts at which its region is compared with the region `beside`."""
        watts = self.site(entry, spot.region).watts_beside(self.site(entry, beside), entry.waiting.demand)
        start = self.start(entry, spot.slot)
        return spot_carbon(watts * entry.waiting.watts_ratio, start, start + entry.runtime, self.curves[spot.region])


def empty_fleet(
    now: datetime, offers: Sequence[Offer], carbon: Mapping[str, Curve], rules: Rules, plan_from: datetime | None = None
) -> Fleet:
    """The clusters in slots, from now to the horizon. `carbon` is by zone."""
    plan_from = plan_from or now
    timeline = Timeline(slot_start(plan_from, rules.slot), rules.slot, rules.horizon_slots)
    curves = [_curve(offer, carbon) for offer in offers]
    edges = np.arange(timeline.slots + 1.0) * rules.slot.total_seconds()
    intensity = np.zeros((len(curves), timeline.slots))
    resources = _resources_of(offers)
    capacity, spill = np.zeros((2, len(resources), *intensity.shape))
    for region, offer in enumerate(offers):
        intensity[region] = curves[region].means(timeline.origin, edges)
        capacity[:, region], spill[:, region] = _room_of(offer, resources, timeline, plan_from)
    grid = _grid(intensity, rules, curves, timeline.origin)
    model = Model(tuple(offer.site.cluster for offer in offers), grid, capacity, jobs=())
    comparisons = Comparisons(offers, curves, intensity, rules)
    return Fleet(now, rules, timeline, resources, offers, curves, comparisons, spill, model)


def advanced(fleet: Fleet, now: datetime, offers: Sequence[Offer], carbon: Mapping[str, Curve]) -> Fleet:
    """What `empty_fleet` gives, with only that worked out again which differs from `fleet`."""
    curves = [_curve(offer, carbon) for offer in offers]
    if (
        not 0 <= (shift := fleet.timeline.slot_of(now)) < fleet.timeline.slots
        or [(each.site, each.gpu_sites) for each in offers] != [(each.site, each.gpu_sites) for each in fleet.offers]
        or _resources_of(offers) != fleet.resources
        or not all(
            new.says_the_same_as(old) and new.fill == old.fill for new, old in zip(curves, fleet.curves, strict=True)
        )
    ):
        return empty_fleet(now, offers, carbon, fleet.rules)
    fleet = _shifted(fleet, shift) if shift else fleet
    model, spill = fleet.model, fleet.spill
    unseen = fleet.timeline.start_of(fleet.timeline.slots - shift - 1).timestamp() if shift else math.inf
    if changed := [
        region
        for region, offer in enumerate(offers)
        if _differ_from(now, offer, fleet.offers[region])
        or any(hold[1] > unseen for hold in offer.holds)
        or any(each.end.timestamp() > unseen for each in offer.maintenance)
    ]:
        model, spill = replace(model, capacity=model.capacity.copy()), spill.copy()
        for region in changed:
            model.capacity[:, region], spill[:, region] = _room_of(offers[region], fleet.resources, fleet.timeline, now)
    return replace(fleet, now=now, offers=offers, curves=curves, spill=spill, model=model)


def _differ_from(now: datetime, one: Offer, other: Offer) -> bool:
    """Whether they leave different room from then on. When a run began has no bearing on that."""
    if one is other:
        return False
    unix_now = now.timestamp()
    ours, theirs = ([(max(hold[0], unix_now), *hold[1:]) for hold in each.holds] for each in (one, other))
    return one.capacity != other.capacity or ours != theirs or one.maintenance != other.maintenance


def _shifted(fleet: Fleet, slots: int) -> Fleet:
    """The fleet this many slots later. The new slots at the horizon have the room of the last one before them."""
    timeline, model = fleet.timeline, fleet.model
    edges = np.arange(slots + 1.0) * timeline.slot.total_seconds()
    more = np.reshape([curve.means(timeline.end, edges) for curve in fleet.curves], (-1, slots))
    intensity = np.hstack([model.grid.intensity[:, slots:], more])
    grid = _grid(intensity, fleet.rules, fleet.curves, timeline.start_of(slots))
    capacity, spill = (
        np.dstack([each[..., slots:], each[..., [-1] * slots]]) for each in (model.capacity, fleet.spill)
    )
    return replace(
        fleet,
        timeline=replace(timeline, origin=timeline.start_of(slots)),
        comparisons=Comparisons(fleet.offers, fleet.curves, intensity, fleet.rules),
        spill=spill,
        model=replace(model, grid=grid, capacity=capacity),
    )


def _grid(intensity: Floats, rules: Rules, curves: Sequence[Curve], origin: datetime) -> Grid:
    return Grid(intensity, price_of_waiting(rules.wait_percent_per_hour, rules.slot, curves, origin))


def with_prices(fleet: Fleet, prices: Mapping[str, PriceCurve]) -> Fleet:
    """The fleet under the carbon price, if any cluster has prices. `prices` are of electricity, by `zone_key`."""
    sites = [offer.site for offer in fleet.offers]
    if math.isinf(fleet.rules.carbon_price) or not any(offer.has_prices for offer in fleet.offers):
        return replace(fleet, spending=None) if fleet.spending else fleet
    curves = [prices.get(zone_key(site.zone)) if site.prices and site.prices.electricity else None for site in sites]
    spending = Spending(fleet.offers, fleet.curves, curves, fleet.model.grid, fleet.timeline.origin, fleet.rules)
    return replace(fleet, spending=spending)


def with_entries(fleet: Fleet, entries: Sequence[Entry], room: Floats, quotas: Mapping[str, Floats]) -> Fleet:
    """The fleet with these jobs to place in this room, within what is left of their teams' quotas."""
    model = replace(fleet.model, capacity=room, jobs=tuple(entry.job for entry in entries), quotas=quotas)
    return replace(fleet, model=model, entries=entries)


def slot_start(moment: datetime, slot: timedelta) -> datetime:
    """Slots lie on multiples of their length since the epoch, so one plan's slots are also the next one's."""
    return moment - (moment - EPOCH) % slot


@lru_cache(maxsize=256)
def _fixed(intensity: float | None) -> Curve:
    """One object for each value, so that it is quick to see that nothing has changed."""
    return Curve.unknown() if intensity is None else Curve.fixed(intensity)


def _curve(offer: Offer, carbon: Mapping[str, Curve]) -> Curve:
    site = offer.site
    return (carbon.get(site.zone) if site.carbon_intensity is None else None) or _fixed(site.carbon_intensity)


def _resources_of(offers: Sequence[Offer]) -> tuple[str, ...]:
    others = {name for offer in offers for name in counted_in(offer.capacity)} - RESOURCE_UNITS.keys()
    return *RESOURCE_UNITS, *sorted(others)


def _room_of(offer: Offer, resources: Sequence[str], timeline: Timeline, now: datetime) -> tuple[Floats, Floats]:
    names = counted_in(offer.capacity)
    rooms = room_beside(offer.holds, amounts_of(offer.capacity, names), timeline, now)
    room, spill = np.zeros((2, len(resources), timeline.slots))
    for index, name in enumerate(resources):
        if (counted_as := "gpu" if name == GPU_TYPE and name not in names else name) in names:
            room[index], spill[index] = (each[names.index(counted_as)] for each in rooms)
        elif not name.startswith(GPU_TYPE):
            room[index] = UNCOUNTED
    for window in offer.maintenance:  # `kept_clear` sees to the slots that it covers only in part
        first, stop = -((timeline.origin - window.start) // timeline.slot), timeline.slot_of(window.end)
        room[:, max(0, first) : max(0, stop)] = spill[:, max(0, first) : max(0, stop)] = 0
    return room, spill


def room_beside(
    taken: Sequence[Hold], amounts: Sequence[float], timeline: Timeline, now: datetime
) -> tuple[Floats, Floats]:
    """What holds leave, by resource and slot; and how much more they would leave but for their forgiven ends."""
    holds = np.array(taken).reshape(-1, 2 + len(amounts))
    holds = holds[holds[:, 1] > now.timestamp()]
    starts, ends = timeline.in_slots(holds[:, :2]).T
    firsts, stops, forgiven = np.array([np.floor(starts), np.ceil(ends), np.ceil(ends - FORGIVEN_SPILL)], np.intp)
    whole = np.array(amounts)[:, None]

    def left(until: Ints) -> Floats:
        found: Floats = np.maximum(whole - taken_by(firsts, until, holds[:, 2:], timeline.slots)[:, 0], 0)
        return found

    room = left(stops)
    return room, left(forgiven) - room if (forgiven != stops).any() else np.zeros_like(room)


def taken_by(firsts: Ints, stops: Ints, demands: Floats, slots: int, where: Ints | int = 0, regions: int = 1) -> Floats:
    """The sum of the demands, by resource, region and slot. Each lasts from its first slot until before its stop."""
    taken, end = np.zeros((demands.shape[1], regions, slots)), min(slots, int(stops.max(initial=0)))
    begins, ends = (where * (end + 1) + np.minimum(np.maximum(edges, 0), end) for edges in (firsts, stops))
    size = regions * (end + 1)
    changes = np.array([np.bincount(begins, each, size) - np.bincount(ends, each, size) for each in demands.T])
    taken[:, :, :end] = changes.reshape(len(changes), regions, end + 1)[:, :, :-1].cumsum(axis=2).round(9)
    return taken
