"""With a deadline: which members run wide now, and which wait narrow for cleaner hours.

The work that is left is fitted into the cleanest member-hours that it can safely wait for, and a member runs wide if
the present is among them. This is worked out afresh at each check.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil, inf, isnan, sqrt

from lowtide.api.ensembles import Pace
from lowtide.carbon import Series
from lowtide.carbon_price import is_worth
from lowtide.figures import stamp
from lowtide_hub.ensembles.comparing import extra_cost, is_average
from lowtide_hub.ensembles.rules import Member, Queue, Work
from lowtide_hub.ensembles.runtimes import Runtime
from lowtide_hub.ensembles.slack import WAIT_SHARE, Backlog, Load

LEAST_GAIN = 0.03
"""A wide member narrows only for hours that are cleaner by this much, so that it does not flap."""
ERROR_AT_A_DAY = 0.15
"""The share by which a forecast may be off a day ahead. A later hour must be cleaner by more than its error."""
ERROR_GROWS_FOR = timedelta(days=2)
"""It grows with the root of the time ahead, until the present says nothing more about it."""
FEWEST_SLOTS, MOST_SLOTS = 8, 192

Paces = dict[str, tuple[Pace, str]]


@dataclass(frozen=True)
class MemberOutlook:
    """What pacing needs to know of a member, beyond the queue."""

    watts_per_node: float
    carbon: Series | None
    turnaround: Runtime
    cost_per_node_hour: float | None = None
    """None if its cluster has no prices, and NaN if they do not tell."""
    is_home: bool = False


@dataclass(frozen=True)
class Timing:
    now: datetime
    submitted_at: datetime
    end_by: datetime
    """The deadline, less the margin."""
    waited_seconds: float
    """For which any member has been held narrow, or will have been before a decision can be undone."""

    @property
    def left_seconds(self) -> float:
        return (self.end_by - self.now).total_seconds()

    @property
    def allowance_seconds(self) -> float:
        """What is left of the share of the time that may be spent waiting on estimates."""
        return WAIT_SHARE * (self.end_by - self.submitted_at).total_seconds() - self.waited_seconds


def set_pace(
    queue: Queue, work: Sequence[Work], outlooks: Mapping[str, MemberOutlook], timing: Timing, carbon_price: float = inf
) -> Paces:
    """Each member's pace, and why."""
    unneeded: tuple[Pace, str] = (
        ("free", "") if timing.left_seconds > 0 else ("hurry", "The deadline leaves no more time")
    )
    paces = dict.fromkeys((member.name for member in queue.members), unneeded)
    turnarounds = {name: each.turnaround for name, each in outlooks.items()}
    for names in _sharing_work(work):
        members = {member.name: member for member in queue.members if member.name in names}
        theirs = [each for each in work if names >= each.group.on.keys()]
        paces |= _paces(Backlog(theirs, queue, members, turnarounds), outlooks, timing, carbon_price)
    return paces


def _sharing_work(work: Sequence[Work]) -> list[frozenset[str]]:
    """Members that share no group are paced apart, since one's clean hours cannot do the other's work."""
    parts: list[frozenset[str]] = []
    for names in {frozenset(each.group.on) for each in work}:
        joined = names.union(*(part for part in parts if part & names))
        parts = [*(part for part in parts if not part & names), joined]
    return parts


def _paces(backlog: Backlog, outlooks: Mapping[str, MemberOutlook], timing: Timing, carbon_price: float) -> Paces:
    if not (load := backlog.estimate()):
        return {}
    certain = timing.left_seconds - backlog.worst_case_seconds()
    if certain <= 0 and load.seconds >= timing.left_seconds:
        return dict.fromkeys(backlog.members, ("hurry", f"{load}, and the deadline leaves no more"))
    is_guess, start = backlog.is_guess(), backlog.start_seconds()
    needed = max(load.seconds, load.full_seconds + backlog.longest_limit_seconds() + start)
    slack = max(certain, 0 if is_guess else min(timing.left_seconds - needed, timing.allowance_seconds - start))
    if slack <= 0:
        why = "Too little is known of its runtimes to wait" if is_guess else "No more waiting is safe"
        return dict.fromkeys(load.shares, ("wide", why))
    return _by_carbon(load, backlog.members, outlooks, timing.now, load.full_seconds + slack, carbon_price)


def _by_carbon(
    load: Load,
    members: Mapping[str, Member],
    outlooks: Mapping[str, MemberOutlook],
    now: datetime,
    left_seconds: float,
    carbon_price: float,
) -> Paces:
    """Launch all of the load within `left_seconds`, where and when it emits least within the carbon price."""
    carbon = {name: series for name in load.shares if (series := outlooks[name].carbon) and series.end > now}
    if carbon.keys() != load.shares.keys():
        return dict.fromkeys(load.shares, ("wide", "No forecast is to be had"))

    # Time past the forecast is taken to be like the time within it, and so is left its share of the work.
    seen_seconds = min(left_seconds, max((series.end - now).total_seconds() for series in carbon.values()))
    to_do = seen_seconds * (load.full_seconds / left_seconds - sum(share.narrow for share in load.shares.values()))
    count = min(MOST_SLOTS, max(FEWEST_SLOTS, ceil(seen_seconds / min(each.step_seconds for each in carbon.values()))))
    slot, task = timedelta(seconds=seen_seconds / count), timedelta(seconds=load.task_seconds)
    intensity = {
        (name, index): series.mean(now + index * slot, now + index * slot + max(slot, task))
        for name, series in carbon.items()
        for index in range(count)
    }

    def grams_for_the_same_work(choice: tuple[str, int]) -> tuple[float, int]:
        name, index = choice
        grams = intensity[choice] * outlooks[name].watts_per_node * members[name].limit / load.shares[name].wide
        stays_wide = index == 0 and members[name].pace in ("wide", "hurry")
        error = ERROR_AT_A_DAY * sqrt(min(index * slot, ERROR_GROWS_FOR) / timedelta(days=1))
        return float(f"{grams * (1 + error - LEAST_GAIN * stays_wide):.4g}"), index

    nodes = {name: members[name].limit / share.wide for name, share in load.shares.items()}
    dear = _too_dear(intensity, nodes, outlooks, carbon_price)

    def rank(choice: tuple[str, int]) -> tuple[object, ...]:
        """Dear hours get only what the deadline needs. So do marginal ones, which cannot be weighed against average."""
        return dear.get(choice, -1), not is_average(carbon[choice[0]]), grams_for_the_same_work(choice)

    first_wide: dict[str, int] = {}
    for name, index in sorted(intensity, key=rank):
        done = slot.total_seconds() * (load.shares[name].wide - load.shares[name].narrow)
        if to_do <= (done / 2 if first_wide else 0):  # to the nearest slot, as the next check makes up for the rest
            break
        to_do -= done
        first_wide[name] = min(index, first_wide.get(name, index))

    def verdict(name: str) -> tuple[Pace, str]:
        here, index = f"{intensity[name, 0]:.0f} g/kWh", first_wide.get(name)
        if index == 0 and carbon[name].kind.is_marginal and any(map(is_average, carbon.values())):
            return "wide", f"The members in average zones cannot meet the deadline alone. {load}"
        if index == 0:
            return "wide", f"{here} is among the cleanest that it can safely wait for. {load}"
        if index is None:
            return "narrow", f"The deadline can be met without widening here, at {here}"
        return "narrow", f"It is {here} now, and {intensity[name, index]:.0f} g/kWh at {stamp(now + index * slot)}"

    too_dear: tuple[Pace, str] = "narrow", "Widening here now is not known to be within the carbon price"
    needed: tuple[Pace, str] = "wide", f"The deadline cannot be met within the carbon price. {load}"
    paces = {name: verdict(name) for name in load.shares}
    return paces | {name: needed if paces[name][0] == "wide" else too_dear for name in paces if (name, 0) in dear}


def _too_dear(
    intensity: Mapping[tuple[str, int], float],
    nodes: Mapping[str, float],
    outlooks: Mapping[str, MemberOutlook],
    carbon_price: float,
) -> dict[tuple[str, int], int]:
    """The members and slots not within the carbon price, against the same work now at home or on the cleanest.

    Each has its turn among them: at an unknown price, the sooner the better. `nodes` do the same work on each member.
    """
    rates = {name: outlooks[name].cost_per_node_hour for name in nodes}
    if carbon_price == inf or all(rate is None for rate in rates.values()):
        return {}
    grams = {at: each * outlooks[at[0]].watts_per_node / 1000 * nodes[at[0]] for at, each in intensity.items()}
    costs = {name: rate and rate * nodes[name] for name, rate in rates.items()}
    home = min(
        nodes, key=lambda name: (not outlooks[name].is_home, not is_average(outlooks[name].carbon), grams[name, 0])
    )
    extra = {name: extra_cost(cost, costs[home]) for name, cost in costs.items()}
    return {
        (name, index): index if isnan(extra[name]) else 0
        for name, index in intensity
        if (name, index) != (home, 0) and not is_worth(extra[name], grams[home, 0] - grams[name, index], carbon_price)
    }
