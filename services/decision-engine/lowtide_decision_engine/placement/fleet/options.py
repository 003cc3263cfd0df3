"""What else a job could have had, with every other job staying where it is."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.fleet.first_room import earliest_slots, first_room_at_any_cost
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Floats, Spot, cheapest
from lowtide_decision_engine.placement.planner.plan import without_noise

MOST_RIVALS = 5


@dataclass(frozen=True)
class Option:
    spot: Spot
    cluster: str
    start: datetime
    intensity: float
    co2_g: float
    """At the watts at which it is compared with the chosen option."""
    migration_g: float

    @property
    def total_g(self) -> float:
        return self.co2_g + self.migration_g


@dataclass(frozen=True)
class Options:
    chosen: Option
    for_carbon: bool
    """Whether it was chosen as the cleanest in a window, and not as the first room."""
    at_once: Option | None
    """The best start at the job's earliest time, if any cluster has room then."""
    rivals: list[Option]
    """The best of each other cluster, best first."""
    closed: list[int]
    """Regions among the job's clusters that cannot take it."""
    too_dear: dict[int, Spot]
    """By region, the spot that it would like best there, where the carbon price rules that out."""
    passed_up: Spot | None
    """The one of those that it would have taken but for the carbon price."""


def weigh_options(fleet: Fleet, entry: Entry, spot: Spot, others: Draft) -> Options:
    job = entry.job
    for_carbon = entry.is_for_carbon(spot)
    if for_carbon:
        costs = others.open_costs(job)
        ranked = [int(region) for region in np.argsort(costs.min(axis=1), kind="stable")]
        first_room = cheapest(job, costs[:, :1])
        slots = {region: _cheapest_slot(entry, costs[region]) for region in ranked if costs[region].min() < np.inf}
    else:
        slots = dict(sorted(earliest_slots(entry, others).items(), key=lambda item: item[1]))
        first_room = spot if spot.slot == job.first_slot else None
    elsewhere = [Spot(region, slot) for region, slot in slots.items() if region != spot.region][:MOST_RIVALS]
    chosen = option_at(fleet, entry, spot, spot)
    rivals = [option_at(fleet, entry, other, spot) for other in elsewhere]
    named = [region for region, name in enumerate(fleet.model.regions) if name in entry.waiting.clusters]
    too_dear, passed_up = _too_dear(fleet, entry, spot, others) if entry.limit else ({}, None)
    return Options(
        chosen=chosen,
        for_carbon=for_carbon,
        at_once=chosen if spot.slot == job.first_slot else first_room and option_at(fleet, entry, first_room, spot),
        rivals=rivals if for_carbon else sorted(rivals, key=lambda rival: (rival.start, rival.total_g)),
        closed=[region for region in named if region not in slots and region != spot.region][:MOST_RIVALS],
        too_dear=too_dear,
        passed_up=passed_up,
    )


def _too_dear(fleet: Fleet, entry: Entry, chosen: Spot, others: Draft) -> tuple[dict[int, Spot], Spot | None]:
    if entry.is_for_carbon(chosen):
        clear, columns = entry.unbounded.allowed, entry.job.last_slot + 1 - entry.job.first_slot
        costs = others.open_costs(replace(entry.job, allowed=None if clear is None else clear[:, :columns]))
        slots = {region: _cheapest_slot(entry, row) for region, row in enumerate(costs) if row.min() < np.inf}
        best = cheapest(entry.job, costs)
    else:
        slots, best = earliest_slots(entry, others), first_room_at_any_cost(fleet, others, entry)
    spots = (Spot(region, slot) for region, slot in slots.items())
    too_dear = {each.region: each for each in spots if each != chosen and entry.is_dear(each)}
    return too_dear, best if best in too_dear.values() else None


def _cheapest_slot(entry: Entry, costs: Floats) -> int:
    return entry.job.first_slot + int(np.argmax(costs <= costs.min() * (1 + TOLERANCE)))


def option_at(fleet: Fleet, entry: Entry, spot: Spot, chosen: Spot) -> Option:
    carbon = fleet.carbon(entry, spot, beside=chosen.region)
    return Option(
        spot=spot,
        cluster=fleet.model.regions[spot.region],
        start=fleet.start(entry, spot.slot),
        intensity=carbon.intensity,
        co2_g=without_noise(carbon.co2_g),
        migration_g=float(entry.unbounded.migration_g[spot.region]),
    )
