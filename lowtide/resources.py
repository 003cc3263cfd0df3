"""What a job needs and a cluster has."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from lowtide.values import LARGEST_AMOUNT

RESOURCE_UNITS = {"cpu": "CPUs", "mem_gb": "GiB of memory", "gpu": "GPUs"}
"""The resources that every vector has."""
TOLERANCE = 1e-9
"""Ten jobs of 0.1 CPU fill one CPU, although their floats add up to a hair more or less."""

GPU_TYPE = "gpu/"
"""Begins the name of one type of GPU, as in `gpu/a100`. Alone, it names those of no type. `gpu` counts them all."""
QUEUE = "queue/"
"""Begins the name of one resource of a ClusterQueue's quota in Kueue, as in `queue/main/cpu`."""
IN_GIB = ("ephemeral-storage", "hugepages-")
"""Begin the names of the other resources that are sizes."""

_NOTHING = dict.fromkeys(RESOURCE_UNITS, 0.0)


class Resources:
    """A frozen vector of amounts by name. Any name may be used, and one that is left out has the amount 0."""

    __slots__ = ("_amounts",)

    def __init__(self, *, cpu: float = 0, mem_gb: float = 0, gpu: float = 0) -> None:
        self._amounts = {"cpu": float(cpu), "mem_gb": float(mem_gb), "gpu": float(gpu)}

    @staticmethod
    def of(amounts: Mapping[str, float]) -> "Resources":
        return _vector(_NOTHING | {name: float(amount) for name, amount in amounts.items()})

    @staticmethod
    def total(parts: Iterable["Resources"]) -> "Resources":
        sums = _NOTHING.copy()
        for part in parts:
            for name, amount in part._amounts.items():
                sums[name] = sums.get(name, 0) + amount
        return _vector(sums)

    @property
    def cpu(self) -> float:
        return self._amounts["cpu"]

    @property
    def mem_gb(self) -> float:
        return self._amounts["mem_gb"]

    @property
    def gpu(self) -> float:
        return self._amounts["gpu"]

    @property
    def gpu_types(self) -> dict[str, float]:
        """How many of its GPUs are of each named type."""
        return {name.removeprefix(GPU_TYPE): amount for name, amount in self if name.startswith(GPU_TYPE)}

    def with_gpu_type(self, gpu_type: str | None) -> "Resources":
        """A demand whose GPUs have no type yet, on GPUs of this one."""
        return _vector(self._amounts | {GPU_TYPE + gpu_type: self.gpu}) if gpu_type else self

    def __getitem__(self, name: str) -> float:
        if name == GPU_TYPE:
            return max(0.0, self.gpu - sum(self.gpu_types.values()))
        return self._amounts.get(name, 0.0)

    def __iter__(self) -> Iterator[tuple[str, float]]:
        """Each name with its amount, beginning with those of `RESOURCE_UNITS`."""
        return iter(self._amounts.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Resources) and self._amounts == other._amounts

    def __hash__(self) -> int:
        return hash(frozenset(self._amounts.items()))

    def __repr__(self) -> str:
        return f"Resources.of({self._amounts})"

    def __add__(self, other: "Resources") -> "Resources":
        return Resources.total((self, other))

    def __sub__(self, other: "Resources") -> "Resources":
        """What is left, which is never less than nothing."""
        left = self._amounts.copy()
        for name, taken in other._amounts.items():
            if taken and name in left:
                left[name] = round(left[name] - taken, 9) if left[name] > taken else 0.0
        return _vector(left)

    def times(self, count: float) -> "Resources":
        return _vector({name: round(amount * count, 9) for name, amount in self})

    def capped_at(self, limit: "Resources") -> "Resources":
        return _vector({name: min(amount, limit[name]) for name, amount in self})

    def at_least(self, floor: "Resources") -> "Resources":
        return _vector(self._amounts | {name: amount for name, amount in floor if amount > self[name]})

    def copies_in(self, room: "Resources") -> int:
        """How many of it fit. It must need something."""
        return int(min(LARGEST_AMOUNT, *((room[name] + TOLERANCE) / need for name, need in self if need)))

    def fits(self, room: "Resources") -> bool:
        has = room._amounts
        for name, need in self._amounts.items():  # noqa: SIM110 (`all` takes twice as long)
            if need > has.get(name, 0) + TOLERANCE:
                return False
        return True

    def lacking_in(self, room: "Resources") -> list[str]:
        """The names of the resources of which `room` has too little."""
        return [name for name, need in self if need > room[name] + TOLERANCE]

    def describe(self, names: Iterable[str]) -> str:
        """As in `8 CPUs and 2 GPUs`."""
        return " and ".join(f"{self[name]:g} {unit_of(name)}" for name in names)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: type, _handler: GetCoreSchemaHandler) -> CoreSchema:
        amounts = core_schema.dict_schema(core_schema.str_schema(), core_schema.float_schema(allow_inf_nan=False))
        read = core_schema.no_info_after_validator_function(lambda stated: _vector(_NOTHING | stated), amounts)
        given = core_schema.no_info_wrap_validator_function(lambda x, rest: x if type(x) is cls else rest(x), read)
        written = core_schema.plain_serializer_function_ser_schema(lambda x: x._amounts, return_schema=amounts)
        return core_schema.json_or_python_schema(read, given, serialization=written, ref=cls.__name__)

    @classmethod
    def __get_pydantic_json_schema__(cls, _schema: CoreSchema, _handler: GetJsonSchemaHandler) -> dict[str, Any]:
        fields = {name: {"type": "number", "title": name.replace("_", " ").title(), "default": 0} for name in _NOTHING}
        return {"properties": fields, "type": "object", "title": cls.__name__}


def _vector(amounts: dict[str, float]) -> Resources:
    """Wrap a dict that has every name of `RESOURCE_UNITS`. Other zeros are dropped, so that equal vectors are equal."""
    if len(amounts) > len(_NOTHING):
        amounts = {name: amount for name, amount in amounts.items() if amount or name in _NOTHING}
    vector = object.__new__(Resources)
    vector._amounts = amounts
    return vector


def unit_of(name: str) -> str:
    """As in `CPUs` or `a100 GPUs`."""
    if name.startswith(GPU_TYPE):
        return f"{name.removeprefix(GPU_TYPE) or 'untyped'} GPUs"
    if name.startswith(QUEUE):
        queue, _, resource = name.removeprefix(QUEUE).rpartition("/")
        return f"{RESOURCE_UNITS.get(resource, resource)} of the ClusterQueue {queue}"
    return f"GiB of {name}" if name.startswith(IN_GIB) else RESOURCE_UNITS.get(name, name)


def shortfall(demand: Resources, rooms: dict[str, Resources]) -> str:
    """Why a demand fits none of the named rooms, as in `needs 8 GPUs; gb has 4 GPUs, de has 0 GPUs`."""
    lacking = {name: demand.lacking_in(room) for name, room in rooms.items()}
    needed = [resource for resource, _ in demand if any(resource in names for names in lacking.values())]
    offers = ", ".join(f"{name} has {rooms[name].describe(names)}" for name, names in lacking.items() if names)
    return f"needs {demand.describe(needed)}; {offers}"
