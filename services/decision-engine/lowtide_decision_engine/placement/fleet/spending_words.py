"""What the carbon price has ruled out, in words and figures."""

from lowtide.carbon_price import price_in_words, trade_in_words
from lowtide.figures import stamp
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet
from lowtide_decision_engine.placement.fleet.spending import Limit
from lowtide_decision_engine.placement.planner.model import Spot


def why_ruled_out(fleet: Fleet, entry: Entry, limit: Limit, spot: Spot) -> str:
    start = fleet.start(entry, spot.slot)
    when = "now" if start == fleet.now else f"at {stamp(start)}"
    cluster = fleet.model.regions[spot.region]
    return f"Starting {when} on {cluster} is ruled out by {_the_price(fleet)}: {_figures(limit, spot)}"


def why_beyond_the_price(fleet: Fleet, entry: Entry, limit: Limit, spot: Spot) -> str:
    cause = "its deadline leaves no other room" if entry.waiting.deadline else "no other room is in sight"
    cause = "it was asked to start now" if entry.waiting.hurried else cause
    return f"That is not within {_the_price(fleet)}, but {cause}: {_figures(limit, spot)}"


def _the_price(fleet: Fleet) -> str:
    return price_in_words(fleet.rules.carbon_price)


def _figures(limit: Limit, spot: Spot) -> str:
    trade, baseline = limit.trade(range(spot.slot, spot.slot + 1)), limit.baseline
    extra, saved_g = float(trade.extra_cost[spot.region, 0]), float(trade.saved_g[spot.region, 0])
    return trade_in_words(extra, saved_g, f"its baseline ({baseline.site.cluster} at {stamp(baseline.start)})")
