"""`lowtide run`."""

from typing import Annotated

import typer

from lowtide_cli.options import INTERRUPTED, AsJson, Deadline, Runtime, minutes, timing


def run(
    command: Annotated[list[str], typer.Argument(help="The program and its arguments. No shell reads them.")],
    cpu: Annotated[str, typer.Option(help="CPUs, such as 2 or 500m.")] = "1",
    mem_gb: Annotated[float, typer.Option(help="Memory in GiB.")] = 1,
    gpu: Annotated[int, typer.Option(help="GPUs.")] = 0,
    image: Annotated[str | None, typer.Option(help="The container image, on Kubernetes.")] = None,
    size: Annotated[int, typer.Option(help="How many like containers. CPUs, memory and GPUs are for each.")] = 1,
    mode: Annotated[str | None, typer.Option(help="single-node, multi-node or multi-container.")] = None,
    group: Annotated[str | None, typer.Option(help="The scaling group. By default, the first that fits.")] = None,
    mount: Annotated[
        list[str] | None, typer.Option(help="FOLDER:PATH, with :rw after it to write. Repeatable.")
    ] = None,
    migratable: Annotated[bool, typer.Option("--migratable", help="It checkpoints on SIGTERM, so may move.")] = False,
    runtime: Runtime = None,
    deadline: Deadline = None,
    max_runtime: Annotated[str | None, typer.Option(help="Stop it after this long.")] = None,
    env: Annotated[list[str] | None, typer.Option("--env", "-e", help="NAME=VALUE. Repeatable.")] = None,
    cluster: Annotated[list[str] | None, typer.Option(help="A cluster that it may run on. Repeatable.")] = None,
    home: Annotated[str | None, typer.Option(help="Where it would have run without Lowtide.")] = None,
    retries: Annotated[int, typer.Option(help="How often to try again if it fails.")] = 0,
    job_id: Annotated[str | None, typer.Option("--id", help="The job's id. By default, a fresh one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Submit a command, wait for it, show its output, and exit with its code. Ctrl-C cancels it.

    Example: `lowtide run --runtime 30m --deadline 8h -- ./nightly-report.sh`
    """
    from lowtide_cli.client import HubClient
    from lowtide_cli.following import follow_job
    from lowtide_cli.output import print_json, receipt_line, say

    body = {
        "job_id": job_id,
        "command": command,
        "resources": {"cpu": cpu, "memory": f"{mem_gb}Gi", "nvidia.com/gpu": gpu},
        "image": image,
        "cluster_size": size,
        "cluster_mode": mode,
        "scaling_group": group,
        "mounts": [_mount(each) for each in mount or ()],
        "migratable": migratable,
        "max_runtime_minutes": max_runtime and minutes(max_runtime, "--max-runtime"),
        "env": dict(map(_variable, env or ())),
        "affinity_clusters": cluster or (),
        "home_cluster": home,
        "retries": retries,
    } | timing(runtime, deadline)
    hub = HubClient.from_settings()
    job_id = hub.post("appwrappers", body=body)["job_id"]
    try:
        record = follow_job(hub, job_id, show_output=not as_json)
    except KeyboardInterrupt:
        hub.request("DELETE", "appwrappers", job_id)
        say(f"{job_id}: cancelled", stderr=True)
        raise typer.Exit(INTERRUPTED) from None
    status = record["status"]
    if as_json:
        print_json(record)
    receipt = f"{receipt_line(record['receipt'])}." if record["receipt"] else ""
    say(" ".join(filter(None, (f"{job_id}: {status['phase']}.", status["message"], receipt))), stderr=True)
    raise typer.Exit(0 if status["phase"] == "Completed" else status["exit_code"] or 1)


def _mount(text: str) -> dict[str, str]:
    parts = text.split(":")
    if len(parts) not in (2, 3):
        raise typer.BadParameter(f"{text!r} is not a mount; write it as in my-data:/data:ro", param_hint="--mount")
    return dict(zip(("vfolder", "path", "mode"), parts, strict=False))


def _variable(pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not equals:
        raise typer.BadParameter(f"{pair!r} has no value; write {pair}=VALUE", param_hint="--env")
    return name, value
