"""The energy model: a cluster as the grid sees it. Watts that nobody stated decide no place and make no saving."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from operator import mul
from typing import Literal, NamedTuple, Protocol, get_args

from lowtide.carbon import UNKNOWN_INTENSITY, Series
from lowtide.prices import Prices
from lowtide.resources import Resources
from lowtide.values import Value

DEFAULT_WATT_CPU = 4.0
DEFAULT_WATT_GPU = 250.0
DEFAULT_PUE = 1.2

PowerFigure = Literal["watt_cpu", "watt_gpu", "pue"]


class Varying(Protocol):
    def mean(self, start: datetime, end: datetime) -> float: ...


Carbon = Varying | float | None
"""A grid's g/kWh: over time, as one steady figure, or unknown, which is never taken as clean."""


class Site(Value):
    """Where a cluster draws its power, and how much. `carbon_intensity`, if set, stands in for the zone's."""

    cluster: str
    zone: str
    carbon_intensity: float | None = None
    watt_cpu: float = DEFAULT_WATT_CPU
    watt_gpu: float = DEFAULT_WATT_GPU
    pue: float = DEFAULT_PUE
    assumed: tuple[PowerFigure, ...] = ()
    """The figures that are only a guess."""
    gpu_type: str | None = None
    """Set where it stands for one type of the cluster's GPUs, whose watts `watt_gpu` then gives."""
    prices: Prices | None = None
    """Their `gpu_hour` is then that type's too."""
    has_meters: bool = False

    def fixed_series(self, start: datetime, end: datetime) -> Series | None:
        """None if it follows its zone."""
        if self.carbon_intensity is None:
            return None
        seconds, values = max(1.0, (end - start).total_seconds()), (self.carbon_intensity,)
        return Series(zone=self.zone, start=start, step_seconds=seconds, values=values, basis="actual", source="fixed")

    def with_gpus(self, gpu_type: str | None, watts: float, *, is_assumed: bool) -> "Site":
        """The same place with other GPUs."""
        guesses = {*self.assumed} - {"watt_gpu"} | ({"watt_gpu"} if is_assumed else set())
        assumed = tuple(name for name in get_args(PowerFigure) if name in guesses)
        return self.model_copy(update={"gpu_type": gpu_type, "watt_gpu": float(watts), "assumed": assumed})

    def on_gpus_of(self, other: "Site") -> "Site":
        """The same place with the other's GPUs, unless both name one type. How long its own would take is not known."""
        if self.gpu_type != other.gpu_type:
            return self.with_gpus(other.gpu_type, other.watt_gpu, is_assumed="watt_gpu" in other.assumed)
        return self if self.gpu_type else self.with_watt_gpu(other.watt_gpu)

    def may_have_other_gpus(self, other: "Site") -> bool:
        """Whether their GPUs may be of different models. Those of no named type are alike only on one cluster."""
        return self.gpu_type != other.gpu_type or (not self.gpu_type and self.cluster != other.cluster)

    def with_watt_gpu(self, watt_gpu: float) -> "Site":
        return self if watt_gpu == self.watt_gpu else self.model_copy(update={"watt_gpu": watt_gpu})

    def machine_watts(self, demand: Resources) -> float:
        """What the machines draw, without the building."""
        return demand.cpu * self.watt_cpu + demand.gpu * self.watt_gpu

    def watts(self, demand: Resources) -> float:
        return self.machine_watts(demand) * self.pue

    def has_assumed_watts(self, demand: Resources) -> bool:
        """Whether the watts of something that this work uses are a guess."""
        return bool((demand.cpu and "watt_cpu" in self.assumed) or (demand.gpu and "watt_gpu" in self.assumed))

    def watts_beside(self, other: "Site", demand: Resources) -> float:
        """Its watts in a comparison with `other`.

        Each figure is the other's where either has only a guess at it, and so are GPUs that may be another model.
        """
        is_guess = self.has_assumed_watts(demand) or other.has_assumed_watts(demand)
        machines = other if is_guess else self.on_gpus_of(other) if demand.gpu else self
        building = other if "pue" in (*self.assumed, *other.assumed) else self
        return machines.machine_watts(demand) * building.pue

    def carbon_in(self, by_zone: Mapping[str, Carbon]) -> Carbon:
        """Its own fixed intensity, or else whatever is known of its zone."""
        return by_zone.get(self.zone) if self.carbon_intensity is None else self.carbon_intensity


class SpotCarbon(NamedTuple):
    energy_kwh: float
    intensity: float
    """The time-weighted mean, in g/kWh."""
    co2_g: float


def spot_carbon(watts: float, start: datetime, end: datetime, carbon: Carbon) -> SpotCarbon:
    """Work out what these watts emit in this time. Estimates, quotes, budgets and receipts all take it from here."""
    if carbon is None:
        carbon = UNKNOWN_INTENSITY
    intensity = carbon if isinstance(carbon, float | int) else carbon.mean(start, end)
    energy_kwh = kilowatt_hours(watts, (end - start).total_seconds())
    return SpotCarbon(energy_kwh, intensity, energy_kwh * intensity)


def kilowatt_hours(watts: float, seconds: float) -> float:
    return watts / 1000 * seconds / 3600


class Candidate(NamedTuple):
    """A site, with what is known of its carbon."""

    site: Site
    intensity: float
    """Its usual g/kWh."""
    is_marginal: bool | None
    """None if no source covers it."""


class Standing(NamedTuple):
    watts: float
    """At which it is ranked among the sites of its kind."""
    is_unlike: bool
    """It is marginal where the job's own are average, or the other way round. The job goes there only for room."""


def compare_sites(usable: Sequence[Candidate], demand: Resources, home: Candidate | None) -> list[Standing]:
    """How each site stands in a job's choice. Its own kind is its home's, or else average if any of them is."""
    deciding = [home] if home and home.is_marginal is not None else usable
    wants_marginal = {each.is_marginal for each in deciding} - {None} == {True}
    is_own = [bool(each.is_marginal) == wants_marginal for each in usable]
    watts = {}
    for own in (True, False):
        alike = [each for each, kind in zip(usable, is_own, strict=True) if kind == own]
        sites = on_equal_gpus([each.site for each in alike])
        watts[own] = iter(compared_watts(sites, demand, [each.intensity for each in alike]))
    has_own = any(is_own)
    return [Standing(next(watts[own]), is_unlike=has_own and not own) for own in is_own]


def on_equal_gpus(sites: Sequence[Site]) -> list[Site]:
    """The sites with the same watts for each GPU, unless all name one type: one that draws less may be slower.

    It is the least that any states, so that no move looks more worth its price than it is.
    """
    if len(types := {site.gpu_type for site in sites}) <= 1 and None not in types:
        return list(sites)
    least = min(sites, key=lambda site: ("watt_gpu" in site.assumed, site.watt_gpu))
    return [site.with_watt_gpu(least.watt_gpu) for site in sites]


def compared_watts(sites: Sequence[Site], demand: Resources, intensities: Sequence[float]) -> list[float]:
    """The watts at which to rank several sites at once, given each one's usual g/kWh.

    On equal GPUs, it orders each pair as `watts_beside` does, wherever one order can agree with all the pairs.
    """
    machines = [site.machine_watts(demand) for site in sites]
    pues = _without_guesses(
        [site.pue for site in sites],
        list(map(mul, machines, intensities)),
        is_guess=["pue" in site.assumed for site in sites],
    )
    machines = _without_guesses(
        machines, list(map(mul, pues, intensities)), is_guess=[site.has_assumed_watts(demand) for site in sites]
    )
    return list(map(mul, machines, pues))


def _without_guesses(factors: Sequence[float], rates: Sequence[float], *, is_guess: Sequence[bool]) -> list[float]:
    """Replace each guessed factor, so that its product with its rate ranks among the others as the rate alone does."""
    known = [(rate, factor) for factor, rate, guess in zip(factors, rates, is_guess, strict=True) if not guess]
    if len({factor for _, factor in known}) <= 1:
        return [known[0][1] if known else min(factors, default=0)] * len(factors)
    return [
        _factor_among(known, rate) if guess else factor
        for factor, rate, guess in zip(factors, rates, is_guess, strict=True)
    ]


def _factor_among(known: Sequence[tuple[float, float]], rate: float) -> float:
    """A factor that puts `rate` above each known product of a lower rate, and below each of a higher one."""
    lower, higher = [each for each in known if each[0] <= rate], [each for each in known if each[0] > rate]
    below = max((at for at, _ in lower), default=0)
    if not rate or not (below or higher):
        return min(factor for _, factor in known)
    floor = max((at * factor for at, factor in lower), default=0)
    if not higher:
        return floor / below
    above, ceiling = min(at for at, _ in higher), max(floor, min(at * factor for at, factor in higher))
    return (floor + (ceiling - floor) * (rate - below) / (above - below)) / rate
