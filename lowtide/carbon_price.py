"""The most that Lowtide spends for a tonne saved, and the baseline over which it counts that."""

import math
from collections.abc import Sequence
from typing import Any

from lowtide.figures import grams, money
from lowtide.messages.planning import WaitingJob
from lowtide.resources import Resources
from lowtide.sites import Candidate, Site, compare_sites

GRAMS_PER_TONNE = 1e6


def is_worth(extra_cost: Any, saved_g: Any, carbon_price: float) -> Any:
    """Whether it costs no more, or no more than its saving is worth. NaN is unknown: no cost of 0, and no saving."""
    return (extra_cost <= 0) | (extra_cost <= carbon_price * saved_g / GRAMS_PER_TONNE * (1 + 1e-9))


def loss(extra_cost: Any, known_saved_g: Any, carbon_price: float) -> Any:
    """What it costs beyond the worth of its saving. A deadline that needs more than the price takes the least."""
    return extra_cost - carbon_price * known_saved_g / GRAMS_PER_TONNE


def price_in_words(carbon_price: float) -> str:
    return f"the carbon price of {carbon_price:,.10g} per tonne (LOWTIDE_CARBON_PRICE)"


def trade_in_words(extra_cost: float, saved_g: float, against: str) -> str:
    """The figures of something that is not worth its cost. NaN is unknown."""
    if math.isnan(extra_cost):
        return f"its extra cost over {against} is unknown, since a price is missing"
    more = f"it costs {money(extra_cost)} more than {against}"
    if not saved_g > 0:
        return f"{more} and {'is not known to save' if math.isnan(saved_g) else 'saves no'} carbon"
    return f"{more} to save {grams(saved_g)}, which is {money(extra_cost / saved_g * GRAMS_PER_TONNE)} per tonne"


def baseline_clusters(job: WaitingJob) -> tuple[str, ...]:
    """Those of which the cleanest is its baseline."""
    return job.baselines or ((job.home,) if job.home else job.clusters)


def cleanest_of(candidates: Sequence[Candidate], demand: Resources) -> int:
    """The index of the one that a receipt would take as the baseline."""
    standings = compare_sites(candidates, demand, None)
    ranks = [(x.is_unlike, round(x.watts * each.intensity, 9)) for x, each in zip(standings, candidates, strict=True)]
    return ranks.index(min(ranks))


def costed_beside(baseline: Site, site: Site) -> Site:
    """The baseline's site as a receipt costs it: GPUs that may be another model cost no more than the other's."""
    ours, theirs = (each.prices.gpu_hour if each.prices else None for each in (baseline, site))
    is_one_model = not baseline.may_have_other_gpus(site)
    if is_one_model or not baseline.prices or ours is None or theirs is None or ours <= theirs:
        return baseline
    return baseline.model_copy(update={"prices": baseline.prices.model_copy(update={"gpu_hour": theirs})})


def priced_part(demand: Resources, *clusters: Site) -> Resources:
    """What is costed to compare these clusters. Where none has `prices`, that is only GPUs, at their types' prices."""
    return demand if any(each.prices for each in clusters) else Resources(gpu=demand.gpu)


def egress_cost(origin: Site | None, target: Site, data_gb: float) -> float:
    """Of running away from one's data. NaN if the origin has no price for that."""
    if not data_gb or not origin or origin.cluster == target.cluster:
        return 0
    price = origin.prices.egress_gb if origin.prices else None
    return math.nan if price is None else price * data_gb
