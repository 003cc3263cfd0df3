"""Each decision in words."""

import math

from lowtide.durations import format_duration
from lowtide.figures import grams, stamp
from lowtide.maintenance import window_within
from lowtide.messages.planning import Alternative, Part
from lowtide.queue_order import margin_of
from lowtide.resources import TOLERANCE, Resources, shortfall, unit_of
from lowtide_decision_engine.carbon.curve import FIXED, NO_SOURCE, Origin
from lowtide_decision_engine.placement.fleet.budgets import Unaffordable
from lowtide_decision_engine.placement.fleet.entries import planned_choice
from lowtide_decision_engine.placement.fleet.options import Option, Options, option_at
from lowtide_decision_engine.placement.fleet.quotas import Quota
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet
from lowtide_decision_engine.placement.fleet.spending_words import why_beyond_the_price, why_ruled_out
from lowtide_decision_engine.placement.planner.model import Spot


def why_here(fleet: Fleet, entry: Entry, options: Options, *, is_early: bool) -> str:
    chosen = options.chosen
    if _is_least_dear(entry, chosen):
        cause = ", the least dear room before its deadline"
    elif is_early:
        cause = ", which leaves the cleaner room ahead to the jobs that are expected to arrive"
    else:
        cause = _carbon_cause(fleet, entry, options) if options.for_carbon else _haste_cause(fleet, entry, options)
    return f"{_where_and_when(fleet, entry, chosen)}{cause}{_why_unlike(fleet, entry, chosen)}"


def why_at_this_cost(fleet: Fleet, entry: Entry, spot: Spot, passed_up: Spot | None = None) -> str:
    """A further sentence for a job that goes beyond the carbon price, or that gives up a spot for it."""
    if entry.limit and entry.is_dear(spot):
        return f". {why_beyond_the_price(fleet, entry, entry.limit, spot)}"
    return f". {why_ruled_out(fleet, entry, entry.limit, passed_up)}" if entry.limit and passed_up else ""


def _is_least_dear(entry: Entry, chosen: Option) -> bool:
    return entry.may_wait and chosen.spot.slot <= entry.job.last_slot and entry.is_dear(chosen.spot)


def why_in_parts(chosen: Option, parts: tuple[Part, ...]) -> str:
    return (
        f"It runs on {chosen.cluster} in {len(parts)} parts, and sits out dirtier hours between them: "
        f"{grams(sum(each.co2_g for each in parts))}, against {grams(chosen.co2_g)} with no pause"
    )


def why_here_in_brief(fleet: Fleet, entry: Entry, chosen: Option) -> str:
    """Without a look at what else the job could have had."""
    if entry.is_for_carbon(chosen.spot) or _is_least_dear(entry, chosen):
        return f"{_where_and_when(fleet, entry, chosen)}, the best room before its deadline"
    return f"{_where_and_when(fleet, entry, chosen)}, the first {_needs(entry)}{_why_in_haste(fleet, entry, chosen)}"


def _where_and_when(fleet: Fleet, entry: Entry, chosen: Option) -> str:
    if chosen.start == fleet.now:
        opening = f"Starts now on {chosen.cluster}"
    elif chosen.start == entry.earliest:
        opening = f"Starts on {chosen.cluster} at {stamp(chosen.start)}, the earliest it may,"
    else:
        opening = f"Waits until {stamp(chosen.start)} to run on {chosen.cluster}"
    on_type = f" with {entry.gpu_type} GPUs" if entry.gpu_type else ""
    return f"{opening}{on_type} at {_rate(fleet, entry, chosen)}"


def why_not_elsewhere(fleet: Fleet, entry: Entry, options: Options) -> tuple[Alternative, ...]:
    losers = list(options.rivals)
    if options.at_once and options.at_once not in (options.chosen, *losers):
        losers.insert(0, options.at_once)
    losers += [
        option_at(fleet, entry, spot, options.chosen.spot)
        for region, spot in options.too_dear.items()
        if spot not in (each.spot for each in losers) and (spot == options.passed_up or region in options.closed)
    ]
    lost = [
        Alternative(cluster=each.cluster, start=each.start, co2_g=each.co2_g, reason=_loss(fleet, entry, each, options))
        for each in losers
    ]
    closed = [
        Alternative(cluster=fleet.model.regions[region], reason=_why_closed(fleet, entry, region, options))
        for region in options.closed
        if region not in options.too_dear
    ]
    return (*lost, *closed)


def why_quota(fleet: Fleet, entry: Entry, spot: Spot | None, quota: Quota | None) -> str:
    """A further sentence for a job whose team's quota keeps it from starting at its earliest."""
    job = entry.job
    if not quota or (spot and spot.slot == job.first_slot):
        return ""
    least = quota.left[:, job.slots_from(job.first_slot)].min(axis=1, initial=math.inf).clip(min=0)
    lacking = [
        f"{left:g} of its quota of {quota.limits[name]:g} {unit_of(name)}"
        for name, left, need in zip(fleet.resources, least.round(6).tolist(), job.demand.tolist(), strict=True)
        if need > left + TOLERANCE
    ]
    return f". The team's other jobs leave it {' and '.join(lacking)} at first" if lacking else ""


def why_maintenance(fleet: Fleet, entry: Entry, spot: Spot | None) -> str:
    """A further sentence for a job whose start, or whose choice of cluster, a maintenance window bears on."""
    if not fleet.maintenance:
        return ""
    start, waiting = fleet.start(entry, spot.slot if spot else fleet.timeline.slots), entry.waiting
    until = max(start + entry.longest_runtime, waiting.own_deadline or start)
    regions = [spot.region] if spot else range(len(fleet.offers))
    found = (
        f"{name} has {window}"
        for region in regions
        if (name := fleet.model.regions[region]) in waiting.clusters
        and (window := window_within(fleet.maintenance[region], entry.earliest, until))
    )
    longest = f", and it may take {format_duration(entry.longest_runtime)}" * bool(waiting.overrun_seconds)
    return f". No job may run while {said}{longest}" if (said := ", or while ".join(found)) else ""


def why_nowhere(fleet: Fleet, entry: Entry, quota: Quota | None) -> str:
    waiting, horizon = entry.waiting, format_duration(fleet.rules.horizon)
    offers = [offer for offer in fleet.offers if offer.site.cluster in waiting.clusters]
    if not offers:
        return f"Has no place: 0 of its clusters ({', '.join(waiting.clusters)}) are taking jobs"
    rooms = {
        offer.site.cluster: offer.capacity
        for offer, migration_g in zip(fleet.offers, entry.unbounded.migration_g, strict=True)
        if math.isfinite(migration_g)
    }
    if not rooms:
        why = fleet.rules.migration.why_not(waiting.data_on, ", ".join(waiting.clusters), waiting.data_gb)
        return f"Has no place until {waiting.data_on} can take it: {why}"
    if not any(waiting.demand.fits(room) for room in rooms.values()):
        return f"Has no place: it {shortfall(waiting.demand, rooms)}"
    if quota and (over := [name for name, most in quota.limits.items() if entry.demand[name] > most + TOLERANCE]):
        limits = Resources.of(quota.limits).describe(over)
        return f"Has no place: it needs {entry.demand.describe(over)}, and the team's quota allows {limits} at once"
    if entry.earliest >= fleet.timeline.end:
        return f"Is not planned yet: it may not start before {stamp(entry.earliest)}, and plans look {horizon} ahead"
    others = "other jobs and maintenance" if why_maintenance(fleet, entry, None) else "other jobs"
    said = f"Has no place yet: {others} leave no {_needs(entry)} on {', '.join(rooms)} in the next {horizon}"
    return said + why_quota(fleet, entry, None, quota) + why_maintenance(fleet, entry, None)


def why_budget(fleet: Fleet, entry: Entry, spot: Spot | None, denied: Unaffordable) -> str:
    because = denied.budget.why_not(denied.co2_g, fleet.model.regions[denied.spot.region])
    if not spot:
        return f"Held, {because}. No room in the next {format_duration(fleet.rules.horizon)} is clean enough"
    start, cluster = fleet.start(entry, spot.slot), fleet.model.regions[spot.region]
    opening = f"Starts now on {cluster}" if start == fleet.now else f"Waits until {stamp(start)} to run on {cluster}"
    said = f"{opening}, {because} at {stamp(fleet.start(entry, denied.spot.slot))}"
    if (deadline := entry.waiting.own_deadline) and entry.is_late(start):
        return f"{said}. It will be {format_duration(start + entry.runtime - deadline)} late for its deadline"
    return said


def _carbon_cause(fleet: Fleet, entry: Entry, options: Options) -> str:
    chosen, at_once = options.chosen, options.at_once
    soonest = "now" if entry.earliest == fleet.now else "at its earliest"
    within = " within the carbon price" * bool(entry.limit and entry.job.allowed is not None)
    if at_once is None:
        return f", the cleanest room before its deadline, since no cluster has {_needs(entry)}{within} {soonest}"
    if at_once is chosen:
        why = f"no later start with room{within} is worth the wait"
        if entry.waiting.start_by:
            why = "waiting would gain less than the steps after it gain from that time"
        return f"{_against_rival(fleet, entry, options)}, since {why}"
    against = f", against {_rate(fleet, entry, at_once)} on {at_once.cluster} {soonest}"
    if at_once.co2_g > chosen.co2_g:
        return against
    if at_once.total_g > chosen.total_g:
        return f"{against}, where moving its data would cost {grams(at_once.migration_g)}"
    return f"{against}, as part of the best plan found for all waiting jobs"


def _haste_cause(fleet: Fleet, entry: Entry, options: Options) -> str:
    where = _against_rival(fleet, entry, options) if options.at_once else f", the first {_needs(entry)}"
    where += " within the carbon price" * bool(options.passed_up and not options.at_once)
    return where + _why_in_haste(fleet, entry, options.chosen)


def _why_in_haste(fleet: Fleet, entry: Entry, chosen: Option) -> str:
    if (deadline := entry.waiting.own_deadline) is None:
        return ", since it has no deadline and so runs as soon as it can"
    spare = deadline - chosen.start - entry.runtime
    if entry.is_late(chosen.start):
        return f", and will be {format_duration(spare)} late for its deadline of {stamp(deadline)}"
    if spare < (kept := margin_of(entry.waiting, fleet.rules.margin)):
        margin = format_duration(kept)
        return f", which eats into its {margin} margin and ends {format_duration(spare)} before its deadline"
    if entry.runtime > fleet.rules.horizon:
        return f", since it runs for longer than the {format_duration(fleet.rules.horizon)} that plans look ahead"
    return ""


def _against_rival(fleet: Fleet, entry: Entry, options: Options) -> str:
    chosen = options.chosen
    rivals = (each for each in options.rivals if each.start == chosen.start and _are_alike(fleet, each, chosen))
    if not (rival := next(rivals, None)):
        return ""
    move = f" plus {grams(rival.migration_g)} to move its data" if rival.migration_g else ""
    return f", against {_rate(fleet, entry, rival)} on {rival.cluster}{move}"


def _loss(fleet: Fleet, entry: Entry, loser: Option, options: Options) -> str:
    chosen = options.chosen
    if entry.limit and entry.is_dear(loser.spot):
        return why_ruled_out(fleet, entry, entry.limit, loser.spot)
    when = "Starting now" if loser.start == fleet.now else f"Starting at {stamp(loser.start)}"
    opening = f"{when} at {_rate(fleet, entry, loser)}"
    if window := window_within(fleet.offers[loser.spot.region].maintenance, entry.earliest, loser.start):
        opening = f"{when}, after its {window}, at {_rate(fleet, entry, loser)}"
    if not options.for_carbon and loser.start > chosen.start:
        return f"{opening} is its first room there, {format_duration(loser.start - chosen.start)} later"
    if not _are_alike(fleet, loser, chosen):
        return f"{opening} is not compared, since {_signal(fleet, loser.spot.region)}"
    if any(_is_filled(fleet, entry, each) for each in (loser, chosen)):
        return f"{opening} is not known to emit less"
    if loser.co2_g > chosen.co2_g:
        return f"{opening} would emit {grams(loser.co2_g - chosen.co2_g)} more"
    if loser.migration_g > chosen.migration_g:
        saving, move = grams(chosen.co2_g - loser.co2_g), grams(loser.migration_g)
        return f"{opening} would save {saving}, but moving its data there costs {move}"
    if loser.co2_g == chosen.co2_g:
        return f"{opening} would emit no less"
    verdict = "is not worth the wait" if loser.start > chosen.start else "the plan for all waiting jobs passes up"
    return f"{opening} would save {grams(chosen.co2_g - loser.co2_g)}, which {verdict}"


def _why_closed(fleet: Fleet, entry: Entry, region: int, options: Options) -> str:
    offer, demand = fleet.offers[region], entry.waiting.demand
    if options.for_carbon and entry.is_unlike(region):
        return f"It is used only for room or for the deadline, since {_signal(fleet, region)}"
    if offer.site.cluster not in planned_choice(entry.waiting, entry.gpu_type)[1]:
        return "It would run on another type of GPU there, whose watts are not compared"
    if math.isinf(entry.unbounded.migration_g[region]):
        why = fleet.rules.migration.why_not(entry.waiting.data_on, offer.site.cluster, entry.waiting.data_gb)
        return f"It may not go there: {why}"
    if not demand.fits(offer.capacity):
        return f"It {shortfall(demand, {offer.site.cluster: offer.capacity})}"
    until = "before its deadline" if options.for_carbon else f"in the next {format_duration(fleet.rules.horizon)}"
    last = entry.waiting.own_deadline if options.for_carbon else None
    if window := window_within(offer.maintenance, entry.earliest, last or fleet.timeline.end + entry.runtime):
        return f"With its {window}, it has no {_needs(entry)} {until}"
    return f"Other jobs leave no {_needs(entry)} {until}"


def _rate(fleet: Fleet, entry: Entry, option: Option) -> str:
    """An intensity, and what a reader should know before trusting it."""
    curve, rate = fleet.curves[option.spot.region], f"{option.intensity:.0f} g/kWh"
    if curve.synthetic:
        return f"{rate} (synthetic)"
    if curve.source == FIXED:
        return f"{rate} (fixed)"
    if curve.source == NO_SOURCE:
        cause = curve.caveat or f"no source covers {fleet.offers[option.spot.region].site.zone}"
        return f"{rate} (filled in: {cause})"
    doubts, run = [curve.caveat] if curve.caveat else [], (option.start, option.start + entry.runtime)
    if own := curve.share_of(Origin.OWN_FORECAST, *run):
        doubts.append(f"{_percent(own)} Lowtide's own forecast")
    if unknown := curve.unknown_share(*run):
        doubts.append(f"{_percent(unknown)} unknown, filled in with {curve.fill:.0f}")
    return f"{rate} ({'; '.join(doubts)})" if doubts else rate


def _why_unlike(fleet: Fleet, entry: Entry, chosen: Option) -> str:
    if not entry.is_unlike(chosen.spot.region):
        return ""
    return f". It goes there for room and not for carbon, since {_signal(fleet, chosen.spot.region)}"


def _are_alike(fleet: Fleet, one: Option, other: Option) -> bool:
    return fleet.curves[one.spot.region].kind.is_marginal == fleet.curves[other.spot.region].kind.is_marginal


def _signal(fleet: Fleet, region: int) -> str:
    kinds = ("marginal", "average") if fleet.curves[region].kind.is_marginal else ("average", "marginal")
    return f"the values of {fleet.offers[region].site.zone} are {kinds[0]} and not {kinds[1]}"


def _is_filled(fleet: Fleet, entry: Entry, option: Option) -> bool:
    return bool(fleet.curves[option.spot.region].unknown_share(option.start, option.start + entry.runtime))


def _needs(entry: Entry) -> str:
    demand = entry.demand
    amounts = demand.describe(name for name, amount in demand if amount and not (name == "gpu" and entry.gpu_type))
    return f"room for {amounts} over {format_duration(entry.runtime)}"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
