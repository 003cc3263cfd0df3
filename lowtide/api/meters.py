"""Clusters' meters as the API shows them."""

from pydantic import Field

from lowtide.values import Value


class WattsCompared(Value):
    figure: str = Field(description="`watt_cpu`, `watt_gpu`, or `gpus.TYPE.watts`")
    stated: float
    measured: float = Field(description="For each one that completed jobs asked for, without the PUE")
    runs: int = Field(description="The latest ones of each series that has run in the last 30 days")


class MeterRecord(Value):
    cluster: str
    problem: str = Field(description="Why its Prometheus cannot be read. Empty if it can")
    metrics: tuple[str, ...] = Field(description="Those of Kepler and dcgm-exporter that it has now")
    watts: tuple[WattsCompared, ...]


class MeterList(Value):
    meters: tuple[MeterRecord, ...]
