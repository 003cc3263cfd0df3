"""A cluster as its admin declares it."""

from contextlib import suppress
from typing import Annotated, Self, get_args

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    SerializationInfo,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from lowtide.api.gpu_types import GpuType
from lowtide.api.names import DnsLabel, GpuName, Name
from lowtide.api.prometheus_url import checked, shown
from lowtide.maintenance import Windows
from lowtide.messages.runs import Executor
from lowtide.pods import GpuSelector, NodeKind, Taint
from lowtide.prices import Prices
from lowtide.resources import GPU_TYPE, Resources
from lowtide.sites import DEFAULT_PUE, DEFAULT_WATT_CPU, DEFAULT_WATT_GPU, PowerFigure
from lowtide.values import Amount, Count, Gpus, Input, Positive, Text, Value

Label = Annotated[Text, Field(min_length=1, max_length=253)]

WITH_LOGIN = "with its login"
"""The context in which a spec is written whole. In any other, the login in its `prometheus_url` is hidden."""
POWER_FIGURES: tuple[PowerFigure, ...] = get_args(PowerFigure)


class Totals(Input):
    cpu_total: Positive = Field(description="The most that Lowtide may use, as are the others")
    mem_total_gb: Positive
    gpu_total: Amount = Field(0, description="Beside those in `gpus`. They take the types that their Nodes have")


class Node(Input):
    cpu: Positive
    mem_gb: Amount
    gpu: Gpus = 0

    @property
    def resources(self) -> Resources:
        return Resources(cpu=self.cpu, mem_gb=self.mem_gb, gpu=self.gpu)


class PoolTaint(Taint):
    model_config = ConfigDict(extra="forbid")

    key: Label
    value: Annotated[Text, Field(max_length=63)] = ""


class Pool(Input):
    """Nodes that the cluster's autoscaler adds when Pods need them."""

    name: Name
    node: Node = Field(description="What one offers to Pods")
    labels: dict[Label, Annotated[Text, Field(max_length=63)]] = {}
    taints: tuple[PoolTaint, ...] = ()
    max_nodes: Annotated[Count, Field(ge=1, le=100_000)]
    startup_minutes: Annotated[Amount, Field(le=1440)] = Field(5, description="How long a new Node takes to arrive")

    @property
    def gpu_type(self) -> str | None:
        return GpuSelector.of_pool(self.labels).gpu_type if self.node.gpu else None

    @property
    def size(self) -> Resources:
        return self.node.resources.with_gpu_type(self.gpu_type)

    @property
    def kind(self) -> NodeKind:
        labels = {"kubernetes.io/os": "linux"} | self.labels
        return NodeKind(name=f"the pool {self.name}", size=self.size, labels=labels, taints=self.taints)

    @property
    def total(self) -> Resources:
        return self.size.times(self.max_nodes)


class _Pools(Value):
    pools: tuple[Pool, ...] = Field(min_length=1)
    gpus: dict[GpuName, GpuType] = {}

    @property
    def totals(self) -> dict[str, float]:
        total = Resources.total(pool.total for pool in self.pools)
        typed = total.gpu_types
        unlabelled = sum(each.count for name, each in self.gpus.items() if name not in typed)
        others = sum(typed[name] for name in typed.keys() - self.gpus) + max(0, total[GPU_TYPE] - unlabelled)
        return {"cpu_total": total.cpu, "mem_total_gb": total.mem_gb, "gpu_total": others}


class ClusterSpec(Input):
    name: Name
    geolocation: Label | None = Field(None, description="The grid zone", examples=["GB"])
    executor: Executor = "kubernetes"
    kubeconfig_context: Label | None = Field(None, description="By default, the cluster's name")
    namespace: DnsLabel | None = Field(None, description="By default, the dispatcher's setting")
    carbon_intensity: Amount | None = Field(None, description="Fixes the value, in g/kWh")
    cordoned: bool = Field(False, description="No more jobs start there. Those that run go on")
    maintenance: Windows = Field(
        (), max_length=100, description="No job starts that would run into one of these. Those that run go on"
    )
    resources: Totals = Field(description="By default, with pools, their sum")
    pools: tuple[Pool, ...] = Field((), max_length=100)
    gpus: dict[GpuName, GpuType] = Field({}, max_length=100, description="Its GPUs of named types, such as a100")
    watt_cpu: Positive = Field(DEFAULT_WATT_CPU, description="What each CPU draws")
    watt_gpu: Positive = Field(DEFAULT_WATT_GPU, description="For GPUs of no named type")
    pue: Annotated[Positive, Field(ge=1, le=10)] = Field(
        DEFAULT_PUE, description="The building's power usage effectiveness"
    )
    prices: Prices | None = Field(None, description="In one currency for the whole fleet")
    prometheus_url: Annotated[Text, AfterValidator(checked)] | None = Field(
        None, repr=False, description="Where its power meters are read. A login in it is shown as ***"
    )
    assumed: tuple[PowerFigure, ...] = Field(
        (), description="The figures that are a guess, as are those left out. They decide no place and make no saving"
    )

    @model_validator(mode="before")
    @classmethod
    def _assume_what_is_left_out(cls, given: object) -> object:
        if not isinstance(given, dict) or not isinstance(named := given.get("assumed", ()), list | tuple):
            return given
        assumed = [name for name in POWER_FIGURES if name in named or name not in given]
        return given | {"assumed": [*assumed, *(each for each in named if each not in POWER_FIGURES)]}

    @model_validator(mode="before")
    @classmethod
    def _sum_of_pools(cls, given: object) -> object:
        if isinstance(given, dict) and not given.get("resources"):
            with suppress(ValidationError):  # the field itself says what is wrong
                return given | {"resources": _Pools.model_validate(given).totals}
        return given

    @field_validator("gpus", mode="before")
    @classmethod
    def _names_each_type_once(cls, given: object) -> object:
        if isinstance(given, dict) and len({str(name).lower() for name in given}) < len(given):
            raise ValueError("names a type twice; write each name once, in lower case")
        return given

    @field_serializer("prometheus_url")
    def _hide_login(self, url: str | None, info: SerializationInfo) -> str | None:
        return url if not url or info.context == WITH_LOGIN else shown(url)

    @model_validator(mode="after")
    def _has_carbon(self) -> Self:
        if self.geolocation is None and self.carbon_intensity is None:
            raise ValueError("geolocation is required; give the grid zone, such as GB, or a fixed carbon_intensity")
        return self

    @model_validator(mode="after")
    def _has_zone_for_electricity(self) -> Self:
        if self.prices and self.prices.electricity and self.geolocation is None:
            raise ValueError("prices.electricity needs a geolocation; give the zone whose series of prices applies")
        return self

    def is_repeated_by(self, other: "ClusterSpec") -> bool:
        """Whether adding `other` would say nothing new. Two guesses at a figure say the same."""
        unsaid = {"assumed", *(name for name in self.assumed if name in other.assumed)}
        ours, theirs = (each.model_dump(exclude=unsaid, context=WITH_LOGIN) for each in (self, other))
        return ours == theirs

    def as_edit_of(self, stored: "ClusterSpec") -> Self:
        """With the figures that it changes as stated. A record that was read and edited still lists them as assumed."""
        edited = {name for name in stored.assumed if getattr(self, name) != getattr(stored, name)}
        stated = edited & self.model_fields_set
        return self.model_copy(update={"assumed": tuple(name for name in self.assumed if name not in stated)})

    @property
    def has_prices(self) -> bool:
        return bool(self.prices) or any(each.price_hour is not None for each in self.gpus.values())

    @property
    def followed_zone(self) -> str | None:
        """The zone whose carbon applies, unless the value is fixed."""
        return self.geolocation if self.carbon_intensity is None else None
