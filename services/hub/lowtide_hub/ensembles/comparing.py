"""Which of an ensemble's members can be compared on carbon, and at what watts."""

from collections.abc import Mapping
from math import isclose, nan
from statistics import fmean

from lowtide.carbon import UNKNOWN_INTENSITY, Series
from lowtide.resources import Resources
from lowtide.sites import Site, compared_watts, on_equal_gpus


def is_average(series: Series | None) -> bool:
    """Whether its values are known to be average ones. A zone of which nothing is known is of neither kind."""
    if series is None or series.kind.is_marginal:
        return False
    return bool(series.kind.signal) or series.filled != ((0, len(series.values)),)


def costs_per_node_hour(sites: Mapping[str, Site], footprints: Mapping[str, Resources]) -> dict[str, float]:
    """At list prices, for the members whose clusters have prices. NaN is unknown, as electricity's is here."""
    rates = {name: site.prices.per_hour(footprints[name]) for name, site in sites.items() if site.prices}
    return {name: nan if rate is None else rate for name, rate in rates.items()}


def extra_cost(cost: float | None, baseline_cost: float | None) -> float:
    """Of the same work. None is a cluster with no prices: between two such it is 0, and otherwise NaN, or unknown."""
    if cost is None or baseline_cost is None:
        return 0 if cost is baseline_cost else nan
    return 0 if isclose(cost, baseline_cost) else cost - baseline_cost


def watts_per_node(
    sites: Mapping[str, Site], footprints: Mapping[str, Resources], carbon: Mapping[str, Series]
) -> dict[str, float]:
    """The watts at which to rank a node of each member, so that no guess or slower GPU decides. All by member."""
    usual = {name: fmean(carbon[name].values) if name in carbon else UNKNOWN_INTENSITY for name in sites}
    with_gpus = [name for name in sites if footprints[name].gpu]
    sites = {**sites, **dict(zip(with_gpus, on_equal_gpus([sites[name] for name in with_gpus]), strict=True))}
    marginal = {name for name, series in carbon.items() if series.kind.is_marginal}

    def watts(name: str) -> float:
        alike = [other for other in sites if (other in marginal) == (name in marginal)]
        ranked = compared_watts([sites[each] for each in alike], footprints[name], [usual[each] for each in alike])
        return ranked[alike.index(name)]

    return {name: watts(name) for name in sites}
