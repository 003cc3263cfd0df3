"""A job's receipt, which holds every figure that it was worked out from, and sums of receipts."""

from typing import Literal

from lowtide.carbon import Basis, Kind
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide.values import Instant, Value

EnergyBasis = Literal["modelled", "metered"]

MODELLED = "Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE."

METERED = (
    "Metered: what Kepler and dcgm-exporter counted for a job's Pods, interval by interval, x PUE. "
    "Its baseline is scaled alike."
)


class Line(Value):
    """One stretch of drawing power: `co2_g` is `watts` x hours / 1000 x `intensity`."""

    site: Site
    start: Instant
    end: Instant
    watts: float
    """The site's. A baseline has the run's where either cluster's are assumed, and for GPUs that may differ."""
    intensity: float
    """The mean in g/kWh, weighted by time. A metered job's baseline weights it by the energy of its runs, in order."""
    energy_kwh: float
    co2_g: float
    basis: Basis
    source: str
    synthetic: bool
    filled: bool = False
    """Some of its carbon was unknown, and another value stands in for that."""
    kind: Kind = Kind()
    shifted_days: int = 0
    """How far `LOWTIDE_CARBON_FROM` had moved its file in time."""
    energy_basis: EnergyBasis = "modelled"
    """A baseline's is its runs'."""
    watts_ratio: float = 1
    """Of a run: its `watts` over its site's. They are the measured mean if it is metered."""
    price_mwh: float | None = None
    """The mean price of electricity, where its site pays by that."""
    price_basis: Basis | None = None
    gpu_hour: float | None = None
    """The price of each GPU: its site's. A baseline has the run's where that is less, for GPUs that may differ."""
    cost: float | None = None
    """Null where a price is unknown."""


class MoveLine(Value):
    """Running away from its data, at the planner's price."""

    origin: str
    target: str
    data_gb: float
    co2_g: float | None
    """Null until the decision engine has priced it."""
    egress_gb: float | None = None
    """Its origin's price for each GB."""
    cost: float | None = None


class Receipt(Value):
    energy_kwh: float
    co2_g: float
    """Of its runs."""
    move_g: float = 0
    baseline_co2_g: float | None
    """Null, like `saved_g`, where no saving can be known. `notes` says why."""
    saved_g: float | None
    """The baseline, less `co2_g` and `move_g`."""
    cost: float | None = None
    """Of its runs and moves. Null, like `baseline_cost`, where a price is unknown."""
    baseline_cost: float | None = None
    cost_basis: Basis | None = None
    """`forecast` while a price of electricity behind either cost is."""
    demand: Resources | None = None
    """What list prices are paid for. Null where none of its clusters has prices."""
    basis: Basis
    energy_basis: EnergyBasis = "modelled"
    awaits_meters: bool = False
    """Its meters will be read, or tried again."""
    why_modelled: str = ""
    """Set if it ran on a cluster with meters, and is not metered. `notes` says it too."""
    home_cluster: str | None = None
    baseline_assumed: bool
    """The baseline is not its home, but the cleanest cluster that could have run it."""
    watts_assumed: bool = False
    synthetic: bool
    energy_model: str = MODELLED
    notes: tuple[str, ...] = ()
    runs: tuple[Line, ...]
    moves: tuple[MoveLine, ...] = ()
    baseline: tuple[Line, ...]
    passed_over: tuple[Line, ...] = ()
    """The other clusters that could have run it."""

    @property
    def marginal_co2_g(self) -> float | None:
        """The part of `co2_g` that rests on marginal values, if any does. It is never added to the rest."""
        marginal = [line.co2_g for line in self.runs if line.kind.is_marginal]
        return sum(marginal) if marginal else None


class Costs(Value):
    """Of receipts, in the fleet's currency. A sum is null until some receipt has a part in it."""

    cost: float | None = None
    baseline_cost: float | None = None
    """Of the jobs whose own cost and whose baseline's are both known."""
    saved_cost: float | None = None
    jobs_without_cost: int = 0


class Totals(Value):
    """Of receipts. Carbon is on average intensities unless its name says marginal, and the two are never added."""

    energy_kwh: float
    co2_g: float
    baseline_co2_g: float
    """Of the jobs that have a saving."""
    saved_g: float
    """Their baselines, less what they emitted and what their moves cost."""
    jobs_without_saving: int
    marginal_co2_g: float
    marginal_baseline_co2_g: float
    marginal_saved_g: float
