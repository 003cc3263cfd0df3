"""What a job really takes."""

from decimal import Decimal
from typing import NamedTuple

from lowtide.resources import Resources


class Size(NamedTuple):
    per_container: Resources
    total: Resources


def calculate(asked: Resources, containers: int, overhead_percent: float) -> Size:
    """In decimal, so that 2 CPUs with 10% on top, three times, is 6.6 and not 6.6000000000000005."""
    factor = 1 + Decimal(str(overhead_percent)) / 100
    cpu, mem_gb = (Decimal(str(amount)) * factor for amount in (asked.cpu, asked.mem_gb))
    return Size(
        per_container=Resources(cpu=float(cpu), mem_gb=float(mem_gb), gpu=asked.gpu),
        total=Resources(cpu=float(cpu * containers), mem_gb=float(mem_gb * containers), gpu=asked.gpu * containers),
    )
