"""Members' sizes, held to their clusters' room and their team's quota."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Unpack

from lowtide.api.ensembles import Entry, EntryAction
from lowtide.carbon import Series
from lowtide.maintenance import Windows
from lowtide.resources import GPU_TYPE, Resources, shortfall
from lowtide_hub.ensembles.algorithms.ending import counted
from lowtide_hub.ensembles.gpu_types import room_in
from lowtide_hub.ensembles.maintenance import barred_groups
from lowtide_hub.ensembles.model import Ensemble, MemberEdit, MemberState
from lowtide_hub.ensembles.rules import Member
from lowtide_hub.jobs.edits import edited


@dataclass(frozen=True)
class FleetSnapshot:
    """All that a step may know of what lies outside its ensemble."""

    now: datetime
    room: Mapping[str, Resources]
    """What the ensemble may still take, by cluster."""
    quota: Mapping[str, float] = field(default_factory=dict)
    """What is left of its team's, for each resource that has one."""
    closed: Mapping[str, str] = field(default_factory=dict)
    """The members on whose clusters nothing can start, and why."""
    maintenance: Mapping[str, Windows] = field(default_factory=dict)
    """Of the members whose clusters have any."""
    watts_per_node: Mapping[str, float] = field(default_factory=dict)
    carbon: Mapping[str, Series] = field(default_factory=dict)
    """From now to the deadline. Like the watts, by member."""
    cost_per_node_hour: Mapping[str, float] = field(default_factory=dict)
    """Of the members whose clusters have prices. NaN is unknown."""
    carbon_price: float = math.inf
    home_member: str | None = None
    """One on the cluster where it would have run without Lowtide."""
    started_at: Mapping[str, datetime] = field(default_factory=dict)
    """Of the tasks that run, by job id. Each is later by as long as the task has been paused."""
    margin: timedelta = timedelta()
    is_released: bool = False
    """An admin has released every hold."""


class Sizing:
    """The members in the course of a step. What one takes, the next cannot have."""

    def __init__(self, ensemble: Ensemble, fleet: FleetSnapshot) -> None:
        self._fleet, self._room, self._quota = fleet, dict(fleet.room), fleet.quota
        self.members = dict(ensemble.members)
        self.busy = Counter({name: ensemble.busy(name) for name in ensemble.members})
        self._barred = {
            name: frozenset(barred_groups(ensemble, name, windows, fleet.now))
            for name, windows in fleet.maintenance.items()
        }
        self.history: list[Entry] = []
        seconds = max(0.0, (fleet.now - ensemble.stepped_at).total_seconds())
        for name, member in ensemble.members.items():
            self.amend(name, held_node_seconds=member.held_node_seconds + member.size * seconds)

    def view(self, name: str) -> Member:
        member = self.members[name]
        return Member(
            name=name,
            size=member.size,
            busy=self.busy[name],
            min_size=member.spec.min_size,
            limit=0 if name in self._fleet.closed else max(member.limit, member.size),
            pace=member.pace,
            price_per_node_hour=member.spec.price_per_node_hour,
            co2_g_per_node_hour=member.co2_g_per_node_hour,
            is_marginal=name in self._fleet.carbon and self._fleet.carbon[name].kind.is_marginal,
            barred=self._barred.get(name, frozenset()),
            cost_per_node_hour=self._fleet.cost_per_node_hour.get(name),
            is_home=name == self._fleet.home_member,
        )

    def limit(self, name: str) -> int:
        member = self.members[name]
        if name in self._fleet.closed:
            return member.size
        more = min(member.footprint.copies_in(room) for room in self._rooms(member).values())
        return min(member.spec.largest_size, member.size + more)

    def resize(self, name: str, wanted: int, reason: str, *, is_last: bool = False) -> None:
        member = self.members[name]
        size = max(self.busy[name], min(wanted, self.limit(name)))
        if size > member.size:
            taken = member.footprint.times(size - member.size).with_gpu_type(member.spec.gpu_type)
            self._room[member.spec.cluster] -= taken
            self._quota = {name: max(0.0, round(left - taken[name], 9)) for name, left in self._quota.items()}
        self.amend(name, size=size, has_ended=is_last)
        if size != member.size or is_last:
            action: EntryAction = "terminate" if is_last else "scale-up" if size > member.size else "scale-down"
            self.history.append(Entry(at=self._fleet.now, action=action, reason=reason, member=name, size=size))

    def why_capped(self, name: str) -> str:
        """What keeps it under its maximum, if it has all that it can get."""
        member = self.members[name]
        if why := self._fleet.closed.get(name):
            return f"Nothing can start on {member.spec.cluster}: {why}"
        limit = self.limit(name)
        if limit == member.spec.largest_size:
            return ""
        needed = member.footprint.times(limit + 1 - member.size)
        lacking = {owner: room for owner, room in self._rooms(member).items() if not needed.fits(room)}
        return f"To have {counted(limit + 1, 'node')}, it {shortfall(needed, lacking)} free"

    def amend(self, name: str, **fields: Unpack[MemberEdit]) -> None:
        self.members[name] = edited(self.members[name], MemberEdit, fields)

    def _rooms(self, member: MemberState) -> dict[str, Resources]:
        quota = {"its team's quota": room_in(self._quota, member.spec.gpu_type)} if self._quota else {}
        room = self._room.get(member.spec.cluster, Resources())
        gpus = min(room.gpu, room[GPU_TYPE + (member.spec.gpu_type or "")])
        return {member.spec.cluster: Resources.of(dict(room) | {"gpu": gpus}), **quota}


def with_first_sizes(ensemble: Ensemble, fleet: FleetSnapshot) -> Ensemble:
    sizing = Sizing(ensemble, fleet)
    for name, member in ensemble.members.items():
        sizing.resize(name, member.spec.first_size, "")
    return ensemble.amend(members=sizing.members)
