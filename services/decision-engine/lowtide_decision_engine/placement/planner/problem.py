"""A placement problem as a user writes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, get_args

from pydantic import Field, PlainValidator, TypeAdapter

from lowtide.errors import Fault, Refusal, suggest_one_of
from lowtide.parsing import MOST_FAULTS, parse
from lowtide.resources import RESOURCE_UNITS
from lowtide.sites import DEFAULT_PUE, DEFAULT_WATT_CPU, DEFAULT_WATT_GPU, PowerFigure, Site
from lowtide.values import Amount, Count, Input, Integer, Positive, Text

_ONE_AMOUNT = TypeAdapter[float](Amount, config={"allow_inf_nan": False})
_AMOUNTS = TypeAdapter(tuple[Amount, ...], config={"allow_inf_nan": False})


def _one_or_many(value: object) -> float | tuple[float, ...]:
    """A plain union would report every mistake twice, once for each shape."""
    return _AMOUNTS.validate_python(value) if isinstance(value, list | tuple) else _ONE_AMOUNT.validate_python(value)


Capacity = Annotated[
    float | tuple[float, ...], PlainValidator(_one_or_many, json_schema_input_type=float | list[float])
]
Name = Annotated[Text, Field(min_length=1, max_length=253)]


class RegionSpec(Input):
    name: Name
    cpu: Capacity = Field(description="Each capacity is one number, or one for each slot")
    mem_gb: Capacity = 0
    gpu: Capacity = 0
    carbon: tuple[Amount, ...] = Field(description="In g/kWh, for each slot")
    watt_cpu: Amount | None = Field(
        None, description="By default, the problem's. If neither states one, that of the regions that do"
    )
    watt_gpu: Amount | None = None
    pue: Annotated[Amount, Field(ge=1)] = DEFAULT_PUE


class Hint(Input):
    region: Name
    start_slot: Count


class JobSpec(Input):
    job_id: Name
    cpu: Amount
    mem_gb: Amount = 0
    gpu: Amount = 0
    runtime_slots: Annotated[Count, Field(ge=1)]
    release_slot: Count = Field(0, description="Its earliest start")
    deadline_slot: Count | None = Field(None, description="Bounds its end. By default, the problem's end")
    affinity_regions: tuple[Name, ...] = Field((), description="Empty means all")
    previous_region: Name | None = Field(None, description="Running anywhere else costs a migration")
    data_gb: Amount = 0
    priority: Integer = 0
    hint: Hint | None = Field(None, description="Its place in an earlier plan")


class Migration(Input):
    allowed: bool = True
    penalty_g: Amount = 100
    network_g_per_gb: dict[Name, dict[Name, Amount]] = Field({}, description="By origin, and then by target")

    def cost_g(self, origin: str | None, target: str, data_gb: float) -> float:
        """What running away from one's data costs: infinite if it is forbidden."""
        if origin is None or origin == target:
            return 0
        return self.price_g(origin, target, data_gb) if self.allowed else float("inf")

    def price_g(self, origin: str, target: str, data_gb: float) -> float:
        return self.penalty_g + self.network_g_per_gb.get(origin, {}).get(target, 0) * data_gb


class Problem(Input):
    slot_minutes: Positive = 5
    watt_cpu: Amount = DEFAULT_WATT_CPU
    watt_gpu: Amount = DEFAULT_WATT_GPU
    wait_percent_per_hour: Amount = Field(0, description="What each hour of waiting must save")
    migration: Migration = Migration()
    regions: tuple[RegionSpec, ...]
    jobs: tuple[JobSpec, ...]

    def site_of(self, region: RegionSpec) -> Site:
        """Each figure is the region's own, or else the problem's, or else assumed."""
        figures: tuple[PowerFigure, ...] = get_args(PowerFigure)
        stated = {str(name): getattr(self, name) for name in figures if name in self.model_fields_set}
        stated |= region.model_dump(include=set[str](figures), exclude_unset=True, exclude_none=True)
        assumed = tuple(name for name in figures if name not in stated)
        return Site(cluster=region.name, zone=region.name, assumed=assumed, **stated)


@dataclass(frozen=True)
class Limits:
    jobs: int
    regions: int
    slots: int


def parse_problem(document: object, limits: Limits, *, source: str = "") -> Problem:
    """Sizes are checked first, so that an oversized problem is refused before any work is spent on it."""
    if oversize := next(_oversize(document, limits), None):
        raise Refusal(oversize, source=source)
    problem = parse(Problem, document, source=source)
    if faults := list(islice(_contradictions(problem), MOST_FAULTS)):
        raise Refusal(*faults, source=source)
    return problem


def _oversize(document: object, limits: Limits) -> Iterator[Fault]:
    def check(field: str, items: Sequence[object], kind: str, limit: int) -> Iterator[Fault]:
        if len(items) > limit:
            message = f"has {len(items):,} {kind}, over the limit of {limit:,}"
            suggestion = f"Split the problem, or raise LOWTIDE_MAX_PROBLEM_{kind.upper()}"
            yield Fault.of("size-limit", field, message, suggestion, value=len(items))

    yield from check("jobs", _list_in(document, "jobs"), "jobs", limits.jobs)
    yield from check("regions", regions := _list_in(document, "regions"), "regions", limits.regions)
    for index, region in enumerate(regions):
        yield from check(f"regions[{index}].carbon", _list_in(region, "carbon"), "slots", limits.slots)


def _list_in(document: object, key: str) -> Sequence[object]:
    return items if isinstance(document, dict) and isinstance(items := document.get(key), list) else ()


def _contradictions(problem: Problem) -> Iterator[Fault]:
    if not problem.regions:
        yield Fault.of("required", "regions", "is empty", "Add a region")
        return
    names = [region.name for region in problem.regions]
    yield from _repeats("regions[{}].name", names)
    yield from _repeats("jobs[{}].job_id", [job.job_id for job in problem.jobs])
    yield from _uneven_lengths(problem.regions)
    known = set(names)
    for field, name in _mentioned_regions(problem):
        if name not in known:
            message = f"{name!r} is not a region of this problem"
            yield Fault.of("known-region", field, message, suggest_one_of(name, known), value=name)


def _repeats(field: str, names: Sequence[str]) -> Iterator[Fault]:
    first: dict[str, int] = {}
    for index, name in enumerate(names):
        if first.setdefault(name, index) != index:
            message = f"{name!r} is already used by {field.format(first[name])}"
            yield Fault.of("unique", field.format(index), message, "Rename one", value=name)


def _uneven_lengths(regions: Sequence[RegionSpec]) -> Iterator[Fault]:
    suggestion = "Give one number for each slot"
    if not (slots := len(regions[0].carbon)):
        yield Fault.of("required", "regions[0].carbon", "is empty", suggestion)
        return
    for index, region in enumerate(regions):
        for name in ("carbon", *RESOURCE_UNITS):
            if isinstance(values := getattr(region, name), tuple) and len(values) != slots:
                message = f"has {len(values)} values, but regions[0].carbon has {slots}"
                yield Fault.of("same-length", f"regions[{index}].{name}", message, suggestion)


def _mentioned_regions(problem: Problem) -> Iterator[tuple[str, str]]:
    for origin, targets in problem.migration.network_g_per_gb.items():
        yield from (("migration.network_g_per_gb", name) for name in (origin, *targets))
    for index, job in enumerate(problem.jobs):
        yield from ((f"jobs[{index}].affinity_regions", name) for name in job.affinity_regions)
        if job.previous_region:
            yield f"jobs[{index}].previous_region", job.previous_region
        if job.hint:
            yield f"jobs[{index}].hint.region", job.hint.region
