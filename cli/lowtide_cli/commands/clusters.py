"""`lowtide clusters`."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from lowtide_cli.cluster_tables import show_clusters
from lowtide_cli.commands import connect
from lowtide_cli.commands.maintenance import drain, maintenance
from lowtide_cli.options import AsJson, ClusterName
from lowtide_cli.output import print_json, say
from lowtide_cli.patches import Change, Unset, patch_from

app = typer.Typer()

GPUS_FORM = "TYPE=COUNT[,watts=W][,price_hour=P], as in a100=2,watts=400"

CpuHour = Annotated[float | None, typer.Option(help="The price of a CPU for an hour, in the fleet's currency.")]
MemGbHour = Annotated[float | None, typer.Option(help="The price of a GiB for an hour. Give 0 if memory is free.")]
GpuHour = Annotated[float | None, typer.Option(help="The price of a GPU for an hour, unless its type has one.")]
EgressGb = Annotated[float | None, typer.Option(help="The price of each GB of data that leaves it.")]
Electricity = Annotated[
    bool, typer.Option("--electricity", help="Pay for energy alone, by its zone's series in LOWTIDE_PRICES.")
]

PrometheusUrl = Annotated[str | None, typer.Option(help="The Prometheus that has its power meters.")]


@app.callback(invoke_without_command=True)
def clusters(context: typer.Context, as_json: AsJson = False) -> None:
    """List, add, change, drain and remove clusters.

    Example: `lowtide clusters`
    """
    if context.invoked_subcommand is None:
        list_clusters(as_json)


@app.command("list")
def list_clusters(as_json: AsJson = False) -> None:
    """List clusters, with their free room.

    Example: `lowtide clusters list --json`
    """
    records = connect().clusters()
    if as_json:
        print_json({"clusters": records})
    elif records:
        show_clusters(records)
    else:
        say("No clusters. Add one with `lowtide clusters add`.")


@app.command()
def add(
    name: ClusterName,
    cpu: Annotated[float | None, typer.Option(help="The most CPUs that Lowtide may use there.")] = None,
    mem_gb: Annotated[float | None, typer.Option(help="The most memory, in GiB.")] = None,
    gpu: Annotated[int, typer.Option(help="The most GPUs, beside --gpus. They take their Nodes' types.")] = 0,
    gpus: Annotated[list[str] | None, typer.Option(help=f"GPUs of one type: {GPUS_FORM}. Repeatable.")] = None,
    pools: Annotated[
        Path | None, typer.Option(help="A file of its autoscaler's pools. Their sum is its default size.")
    ] = None,
    zone: Annotated[str | None, typer.Option(help="Its grid zone, such as GB.")] = None,
    carbon_intensity: Annotated[float | None, typer.Option(help="A fixed g/kWh, in place of the zone's.")] = None,
    context: Annotated[str | None, typer.Option(help="Its kubeconfig context. By default, its name.")] = None,
    namespace: Annotated[str | None, typer.Option(help="Where its Jobs are made.")] = None,
    local: Annotated[bool, typer.Option("--local", help="Run jobs as processes beside the dispatcher.")] = False,
    watt_cpu: Annotated[float | None, typer.Option(help="Watts for each CPU. If left out, 4 are assumed.")] = None,
    watt_gpu: Annotated[
        float | None, typer.Option(help="Watts for each GPU of no named type. If left out, 250 are assumed.")
    ] = None,
    pue: Annotated[float | None, typer.Option(help="The building's PUE. If left out, 1.2 is assumed.")] = None,
    cpu_hour: CpuHour = None,
    mem_gb_hour: MemGbHour = None,
    gpu_hour: GpuHour = None,
    egress_gb: EgressGb = None,
    electricity: Electricity = False,
    prometheus_url: PrometheusUrl = None,
    force: Annotated[bool, typer.Option("--force", help="Add it even if it cannot be reached.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test access to a cluster, say what is missing, and add it if nothing is.

    Example: `lowtide clusters add london --zone GB --context prod-london --cpu 64 --mem-gb 256`
    """
    from lowtide.errors import Conflict

    totals = {"cpu_total": cpu, "mem_total_gb": mem_gb, "gpu_total": gpu}
    is_sum_of_pools = pools and (cpu, mem_gb, gpu) == (None, None, 0)
    if None in (cpu, mem_gb) and not is_sum_of_pools:
        raise typer.BadParameter("give both, or only --pools", param_hint="--cpu and --mem-gb")
    body: dict[str, Any] = {
        "name": name,
        "geolocation": zone,
        "carbon_intensity": carbon_intensity,
        "executor": "local" if local else "kubernetes",
        "kubeconfig_context": context,
        "namespace": namespace,
        "resources": None if is_sum_of_pools else totals,
        "pools": _read_pools(pools) if pools else [],
        "gpus": _gpu_types(gpus or ()),
    }
    power = {"watt_cpu": watt_cpu, "watt_gpu": watt_gpu, "pue": pue}
    body |= {figure: value for figure, value in power.items() if value is not None}
    if prices := _prices(cpu_hour, mem_gb_hour, gpu_hour, egress_gb, electricity=electricity):
        body["prices"] = prices
    body |= {} if prometheus_url is None else {"prometheus_url": prometheus_url}
    hub = connect()
    if not force and (tried := hub.add_cluster(**body, dry_run=True)).status == "unreachable":
        raise Conflict(f"{name} was not added: {tried.message}\nMend that and try again, or add it with --force.")
    record = hub.add_cluster(**body)
    print_json(record) if as_json else show_clusters([record])


@app.command("set")
def set_fields(
    name: ClusterName,
    cpu: Annotated[float | None, typer.Option(help="The most CPUs that Lowtide may use there.")] = None,
    mem_gb: Annotated[float | None, typer.Option(help="The most memory, in GiB.")] = None,
    gpu: Annotated[int | None, typer.Option(help="The most GPUs, beside --gpus.")] = None,
    gpus: Annotated[list[str] | None, typer.Option(help=f"{GPUS_FORM}. TYPE=none removes one. Repeatable.")] = None,
    zone: Annotated[str | None, typer.Option(help="Its grid zone, such as GB.")] = None,
    carbon_intensity: Annotated[float | None, typer.Option(help="A fixed g/kWh, in place of the zone's.")] = None,
    context: Annotated[str | None, typer.Option(help="Its kubeconfig context.")] = None,
    namespace: Annotated[str | None, typer.Option(help="Where its Jobs are made.")] = None,
    watt_cpu: Annotated[float | None, typer.Option(help="Watts for each CPU.")] = None,
    watt_gpu: Annotated[float | None, typer.Option(help="Watts for each GPU of no named type.")] = None,
    pue: Annotated[float | None, typer.Option(help="The building's PUE.")] = None,
    cpu_hour: CpuHour = None,
    mem_gb_hour: MemGbHour = None,
    gpu_hour: GpuHour = None,
    egress_gb: EgressGb = None,
    electricity: Electricity = False,
    prometheus_url: PrometheusUrl = None,
    unset: Unset = None,
    as_json: AsJson = False,
) -> None:
    """Change what you name of a cluster, and nothing else.

    Example: `lowtide clusters set london --watt-cpu 6.5 --pue 1.3`
    """
    options: dict[str, Change] = {
        "cpu": ("resources.cpu_total", cpu),
        "mem-gb": ("resources.mem_total_gb", mem_gb),
        "gpu": ("resources.gpu_total", gpu),
        "gpus": ("gpus", _gpu_types(gpus) if gpus else None),
        "zone": ("geolocation", zone),
        "carbon-intensity": ("carbon_intensity", carbon_intensity),
        "context": ("kubeconfig_context", context),
        "namespace": ("namespace", namespace),
        "watt-cpu": ("watt_cpu", watt_cpu),
        "watt-gpu": ("watt_gpu", watt_gpu),
        "pue": ("pue", pue),
        "cpu-hour": ("prices.cpu_hour", cpu_hour),
        "mem-gb-hour": ("prices.mem_gb_hour", mem_gb_hour),
        "gpu-hour": ("prices.gpu_hour", gpu_hour),
        "egress-gb": ("prices.egress_gb", egress_gb),
        "electricity": ("prices.electricity", electricity or None),
        "prometheus-url": ("prometheus_url", prometheus_url),
    }
    patch = patch_from(options, unset)
    if "prices" in patch:
        patch["prices"] |= _prices(cpu_hour, mem_gb_hour, gpu_hour, egress_gb, electricity=electricity)
    _patch(name, patch, as_json=as_json)


@app.command("pools")
def set_pools(
    name: ClusterName,
    file: Annotated[Path, typer.Argument(help="A list of pools, in JSON or YAML; `-` is standard input.")],
    keep_size: Annotated[bool, typer.Option("--keep-size", help="Do not set its size to the pools' sum.")] = False,
    as_json: AsJson = False,
) -> None:
    """Replace the pools that a cluster's autoscaler can add. An empty list removes them.

    Example: `lowtide clusters pools london pools.yaml`
    """
    pools = _read_pools(file)
    _patch(name, {"pools": pools} | ({"resources": None} if pools and not keep_size else {}), as_json=as_json)


@app.command("gpus")
def set_gpus(
    name: ClusterName,
    gpus: Annotated[list[str] | None, typer.Argument(help=f"{GPUS_FORM}. TYPE=none removes one.")] = None,
    gpu: Annotated[int | None, typer.Option(help="The most GPUs beside those of the named types.")] = None,
    as_json: AsJson = False,
) -> None:
    """Name a cluster's types of GPU, or change their counts, watts or prices.

    Example: `lowtide clusters gpus london a100=2,watts=300 --gpu 4`
    """
    total = {} if gpu is None else {"resources": {"gpu_total": gpu}}
    _patch(name, {"gpus": _gpu_types(gpus or ())} | total, as_json=as_json)


@app.command("prices")
def set_prices(
    name: ClusterName,
    cpu_hour: CpuHour = None,
    mem_gb_hour: MemGbHour = None,
    gpu_hour: GpuHour = None,
    egress_gb: EgressGb = None,
    electricity: Electricity = False,
    clear: Annotated[bool, typer.Option("--clear", help="Remove its prices.")] = False,
    as_json: AsJson = False,
) -> None:
    """Change a cluster's prices. Jobs that are already released keep the old ones.

    Example: `lowtide clusters prices london --cpu-hour 0.04 --mem-gb-hour 0.005`
    """
    prices = _prices(cpu_hour, mem_gb_hour, gpu_hour, egress_gb, electricity=electricity)
    if bool(prices) == clear:
        raise typer.BadParameter("give either some prices or --clear")
    _patch(name, {"prices": prices or None}, as_json=as_json)


def _prices(
    cpu_hour: float | None,
    mem_gb_hour: float | None,
    gpu_hour: float | None,
    egress_gb: float | None,
    *,
    electricity: bool,
) -> dict[str, float | None]:
    """As a merge patch, in which prices of one kind replace those of the other."""
    hourly = {"cpu_hour": cpu_hour, "mem_gb_hour": mem_gb_hour, "gpu_hour": gpu_hour}
    prices = {name: value for name, value in hourly.items() if value is not None or electricity}
    if prices:
        prices["electricity"] = electricity
    return prices if egress_gb is None else prices | {"egress_gb": egress_gb}


@app.command("meters")
def set_meters(
    name: ClusterName,
    url: Annotated[
        str, typer.Argument(help="Its Prometheus, with any login. `-` reads it from standard input; `none` removes it.")
    ],
    as_json: AsJson = False,
) -> None:
    """Say where a cluster's power meters are read: Kepler's, and dcgm-exporter's.

    Example: `lowtide clusters meters london http://prometheus.monitoring:9090`
    """
    url = sys.stdin.readline().strip() if url == "-" else url
    _patch(name, {"prometheus_url": None if url == "none" else url}, as_json=as_json)


def _gpu_types(texts: Iterable[str]) -> dict[str, dict[str, float] | None]:
    found: dict[str, dict[str, float] | None] = {}
    for text in texts:
        name, _, rest = text.lower().partition("=")
        if name in found:
            raise typer.BadParameter(f"{name} is given twice; give each type once")
        try:
            pairs = (each.split("=") for each in f"count={rest}".split(","))
            found[name] = None if rest == "none" else {key.strip(): float(value) for key, value in pairs}
        except ValueError:
            raise typer.BadParameter(f"{text!r} is not a type of GPU; write {GPUS_FORM}") from None
    return found


def _read_pools(file: Path) -> object:
    from lowtide.files.documents import read_document

    document = read_document(file)
    return document.get("pools", [document]) if isinstance(document, dict) else document or []


@app.command()
def remove(
    name: ClusterName,
    force: Annotated[bool, typer.Option("--force", help="Count its runs as lost, without stopping them.")] = False,
) -> None:
    """Remove a cluster. Jobs that wait for it are planned again.

    Example: `lowtide clusters remove london`
    """
    connect().remove_cluster(name, force=force)
    say(name, "removed")


@app.command()
def cordon(name: ClusterName, as_json: AsJson = False) -> None:
    """Start no more jobs on a cluster. Those that run go on, and those that wait for it are planned again.

    Example: `lowtide clusters cordon london`
    """
    _patch(name, {"cordoned": True}, as_json=as_json)


@app.command()
def uncordon(name: ClusterName, as_json: AsJson = False) -> None:
    """Let jobs start on a cluster again.

    Example: `lowtide clusters uncordon london`
    """
    _patch(name, {"cordoned": False}, as_json=as_json)


app.command()(drain)
app.command()(maintenance)


def _patch(name: str, body: Mapping[str, object], *, as_json: bool) -> None:
    record = connect().change_cluster(name, **body)
    print_json(record) if as_json else show_clusters([record])
