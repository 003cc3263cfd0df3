"""Puts a job's spot into words and figures for the hub."""

from lowtide.messages.planning import Alternative, Proposal
from lowtide_decision_engine.placement.fleet.budgets import Unaffordable, co2_g_at
from lowtide_decision_engine.placement.fleet.options import option_at, weigh_options
from lowtide_decision_engine.placement.fleet.pausing import parts_at
from lowtide_decision_engine.placement.fleet.quotas import Quota
from lowtide_decision_engine.placement.fleet.reasons import (
    why_at_this_cost,
    why_budget,
    why_here,
    why_here_in_brief,
    why_in_parts,
    why_maintenance,
    why_not_elsewhere,
    why_nowhere,
    why_quota,
)
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet, with_entries
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Floats, Spot
from lowtide_decision_engine.placement.planner.plan import without_noise


def explained(
    fleet: Fleet, entry: Entry, spot: Spot | None, free: Floats, quota: Quota | None, *, is_early: bool
) -> Proposal:
    """With the alternatives that lost. `free` and `quota` are what all other jobs leave."""
    if not spot:
        return in_brief(fleet, entry, spot, quota)
    quotas = {entry.job.team: quota.left} if quota and entry.job.team else {}
    others = Draft(with_entries(fleet, (), free, quotas).model)
    options, parts = weigh_options(fleet, entry, spot, others), parts_at(fleet, entry, spot, others)
    reason = why_in_parts(options.chosen, parts) if parts else why_here(fleet, entry, options, is_early=is_early)
    reason += why_at_this_cost(fleet, entry, spot, options.passed_up) + why_quota(fleet, entry, spot, quota)
    reason += why_maintenance(fleet, entry, spot)
    found = _proposal(fleet, entry, spot, options.chosen.co2_g, reason, why_not_elsewhere(fleet, entry, options))
    return found.model_copy(update={"parts": parts}) if parts else found


def in_brief(fleet: Fleet, entry: Entry, spot: Spot | None, quota: Quota | None) -> Proposal:
    if not spot:
        return _proposal(fleet, entry, spot, None, why_nowhere(fleet, entry, quota))
    chosen = option_at(fleet, entry, spot, spot)
    reason = why_here_in_brief(fleet, entry, chosen) + why_at_this_cost(fleet, entry, spot)
    reason += why_quota(fleet, entry, spot, quota) + why_maintenance(fleet, entry, spot)
    return _proposal(fleet, entry, spot, chosen.co2_g, reason, is_brief=True)


def over_budget(fleet: Fleet, entry: Entry, spot: Spot | None, denied: Unaffordable) -> Proposal:
    lost = Alternative(
        cluster=fleet.model.regions[denied.spot.region],
        start=fleet.start(entry, denied.spot.slot),
        co2_g=without_noise(denied.co2_g),
        reason="It would emit more than is left of the team's carbon budget",
    )
    co2_g = without_noise(co2_g_at(fleet, entry, spot)) if spot else None
    return _proposal(fleet, entry, spot, co2_g, why_budget(fleet, entry, spot, denied), (lost,))


def _proposal(
    fleet: Fleet,
    entry: Entry,
    spot: Spot | None,
    co2_g: float | None,
    reason: str,
    lost: tuple[Alternative, ...] = (),
    *,
    is_brief: bool = False,
) -> Proposal:
    start = fleet.start(entry, spot.slot if spot else fleet.timeline.slots)
    return Proposal(
        job_id=entry.job.job_id,
        place=spot and fleet.booking(entry, spot).place,
        estimated_co2_g=co2_g,
        is_late=entry.is_late(start),
        reason=reason,
        alternatives=lost,
        is_brief=is_brief,
    )
