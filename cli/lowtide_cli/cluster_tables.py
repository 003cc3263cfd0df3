"""Clusters as tables."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from lowtide.figures import plain, price_list
from lowtide_cli.output import NOTHING, coloured, print_table, say, size

if TYPE_CHECKING:
    from lowtide.api.clusters import ClusterRecord


def _power(record: "ClusterRecord") -> str:
    forms = {"watt_cpu": "{}/CPU", "watt_gpu": "{}/GPU", "pue": "PUE {}"}
    return ", ".join(
        form.format(f"{getattr(record, name):g}" + "*" * (name in record.assumed))
        for name, form in forms.items()
        if name != "watt_gpu" or _gpu_count(record) > sum(each.count for each in record.gpu_types.values())
    )


def _gpu_count(record: "ClusterRecord") -> float:
    return float(record.resources.gpu_total + sum(each.count for each in record.gpus.values()))


def _gpu_rows(record: "ClusterRecord") -> list[tuple[str, ...]]:
    return [
        (
            f"{record.name}/{name}",
            f"{each.available:g} of {each.count:g}",
            "declared" if name in record.gpus else "found",
            NOTHING if each.price_hour is None else f"{each.price_hour:g}",
            f"{each.watts:g}" + "*" * each.watts_assumed,
        )
        for name, each in record.gpu_types.items()
    ]


def show_clusters(records: list["ClusterRecord"]) -> None:
    rows = [
        (
            each.name,
            coloured(each.status).append(", cordoned" if each.cordoned else "", "yellow"),
            str(each.geolocation) if each.carbon_intensity is None else f"{each.carbon_intensity:g} g/kWh, fixed",
            each.executor,
            f"{each.cpu_available:g} of {each.resources.cpu_total:g}",
            f"{plain(each.mem_available_gb, 4)} of {each.resources.mem_total_gb:g}",
            f"{each.gpu_available:g} of {_gpu_count(each):g}",
            _power(each),
        )
        for each in records
    ]
    print_table(("Cluster", "Status", "Carbon", "Executor", "Free CPUs", "Free GiB", "Free GPUs", "Watts"), rows)
    if gpus := [row for each in records for row in _gpu_rows(each)]:
        say()
        print_table(("GPU type", "Free", "Source", "Price an hour", "Watts"), gpus)
    if any("*" in row[-1] for row in (*rows, *gpus)):
        say("* Assumed, so it decides no place and makes no saving. State it with `lowtide clusters set`.")
    if any(each.prices for each in records):
        say()
        prices = ((each.name, price_list(dict(each.prices)) if each.prices else NOTHING) for each in records)
        print_table(("Cluster", "Prices"), prices)
    pools = [
        (
            f"{each.name}/{pool.name}",
            size(pool.node),
            str(pool.max_nodes),
            f"{pool.startup_minutes:g} min",
            ", ".join(f"{key}={value}" for key, value in pool.labels.items()) or NOTHING,
            ", ".join(taint.key for taint in pool.taints) or NOTHING,
        )
        for each in records
        for pool in each.pools
    ]
    if pools:
        say()
        print_table(("Pool", "Node", "Most", "Start-up", "Labels", "Taints"), pools)
    for each in records:
        if url := each.prometheus_url:
            say(f"{each.name}: its meters are read at {url}")
        for window in (window for window in each.maintenance if window.end > datetime.now(UTC)):
            say(f"{each.name}: {window}" + f" ({window.reason})" * bool(window.reason))
        for note in filter(None, (each.message, *each.warnings)):
            say(f"{each.name}: {note}")
