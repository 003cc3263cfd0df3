"""A host as a policy sees it, the prices that it decides by, and its answer."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lowtide.values import Amount, Count, Input, Text, Value

MOST_PCPUS, MOST_VCPUS = 1024, 2048

Policy = Literal["balance", "threshold", "pack"]
Load = Annotated[Amount, Field(le=1)]
Cost = Annotated[Count, Field(le=1000)]


class Pcpu(Input):
    index: Count
    numa: Count = 0
    core: Count | None = Field(None, description="Sibling threads have the same one, within their NUMA node")
    load: Load = Field(0, description="The host's own, in cores")
    reserved: bool = Field(False, description="No vCPU may run there")


class Vcpu(Input):
    vm: Text
    index: Count
    load: Load = Field(description="In cores")
    pcpu: Count | None = None
    resting: bool = Field(False, description="It moves only if it cannot stay")
    barred: tuple[Count, ...] = Field((), description="pCPUs to keep it off, if any other has a place")


class Host(Input):
    pcpus: tuple[Pcpu, ...] = Field(min_length=1, max_length=MOST_PCPUS)
    vcpus: tuple[Vcpu, ...] = Field((), max_length=MOST_VCPUS)
    max_vcpus_per_pcpu: Annotated[Count, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        names = [f"pCPU {each.index}" for each in self.pcpus]
        names += [f"vCPU {each.index} of {each.vm!r}" for each in self.vcpus]
        if twice := next((name for name, count in Counter(names).items() if count > 1), None):
            raise ValueError(f"lists {twice} twice; give each an index of its own")
        if all(each.reserved for each in self.pcpus):
            raise ValueError("has only reserved pCPUs; leave at least one for vCPUs")
        return self


class Prices(Value):
    """`balance` and `pack` count in cores squared, and `threshold` in whole points."""

    move_price: Amount = Field(0.0005, description="`balance`: what a move must gain, in cores squared")
    load_tolerance: Load = Field(0, description="How far a load may be off, in cores")
    sibling_weight: Annotated[Amount, Field(lt=1)] = Field(
        0.5, description="`balance`: the share of a thread's load that its siblings feel"
    )
    pack_headroom: Annotated[Amount, Field(lt=1)] = Field(0.3, description="`pack`: the share of a pCPU kept free")
    stay_cost: Cost = Field(0, description="`threshold`: for a vCPU that stays")
    move_cost: Cost = Field(5, description="`threshold`: for a vCPU that moves")
    hot_from: Amount = Field(0.5, description="`threshold`: the load from which a pCPU is hot")
    cool_cost: Cost = Field(0, description="`threshold`: for each vCPU on a pCPU that is not hot")
    hot_cost: Cost = Field(5, description="`threshold`: for each vCPU on a hot pCPU")
    vm_load_costs: dict[Load, Cost] = Field(
        {}, description='`threshold`: for each vCPU of a VM from a load upwards, as in {"0.5": 3, "0.75": 5}'
    )


class Pin(Value):
    vm: str
    index: int
    pcpu: int


class Pinning(Value):
    pins: tuple[Pin, ...]
    moves: int
    """Of vCPUs that had a pin. A first pin is no move."""
    solve_seconds: float = 0
    hottest_load: float
    idle_cores: int
    """Those with no vCPU on any thread."""
    cost: int | None = None
    """Of `threshold`'s pins, in points."""
    warnings: tuple[str, ...] = ()
