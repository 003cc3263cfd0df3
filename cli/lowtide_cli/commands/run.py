"""`lowtide run`."""

import math
from contextlib import suppress
from typing import Annotated

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import (
    INTERRUPTED,
    After,
    AsJson,
    Deadline,
    ForTeam,
    GpuTypes,
    Pausable,
    Runtime,
    Series,
    minutes,
    moment,
    timing,
)
from lowtide_cli.output import print_json, receipt_line, say


def run(
    context: typer.Context,
    command: Annotated[
        list[str] | None, typer.Argument(help="The program and its arguments. No shell reads them.")
    ] = None,
    cpu: Annotated[str, typer.Option(help="CPUs, such as 2 or 500m.")] = "1",
    mem_gb: Annotated[float, typer.Option(help="Memory in GiB.")] = 1,
    gpu: Annotated[int, typer.Option(help="GPUs.")] = 0,
    gpu_types: GpuTypes = None,
    image: Annotated[str | None, typer.Option(help="The container image, on Kubernetes.")] = None,
    size: Annotated[int, typer.Option(help="How many like containers. CPUs, memory and GPUs are for each.")] = 1,
    mode: Annotated[str | None, typer.Option(help="single-node, multi-node or multi-container.")] = None,
    group: Annotated[str | None, typer.Option(help="The scaling group. By default, the first that fits.")] = None,
    mount: Annotated[
        list[str] | None, typer.Option(help="FOLDER:PATH, with :rw after it to write. Repeatable.")
    ] = None,
    node_selector: Annotated[
        list[str] | None, typer.Option(help="KEY=VALUE, a label that its Nodes must have. Repeatable.")
    ] = None,
    toleration: Annotated[
        list[str] | None,
        typer.Option(help="KEY[=VALUE][:EFFECT], a taint that they may have. Repeatable."),
    ] = None,
    migratable: Annotated[bool, typer.Option("--migratable", help="It checkpoints on SIGTERM, so may move.")] = False,
    pausable: Pausable = False,
    checkpoint: Annotated[
        str | None, typer.Option(help="How long it gets to checkpoint, or to stop when preempted. By default, 30s.")
    ] = None,
    priority: Annotated[int, typer.Option(help="Who gets room first when there is too little.")] = 0,
    preemptible: Annotated[
        bool, typer.Option("--preemptible", help="It may be stopped for more urgent work, and then runs again.")
    ] = False,
    runtime: Runtime = None,
    series: Series = None,
    deadline: Deadline = None,
    not_before: Annotated[str | None, typer.Option(help="Its earliest start: 2h from now, or a time.")] = None,
    after: After = None,
    max_runtime: Annotated[str | None, typer.Option(help="Stop it after this long.")] = None,
    env: Annotated[list[str] | None, typer.Option("--env", "-e", help="NAME=VALUE. Repeatable.")] = None,
    cluster: Annotated[list[str] | None, typer.Option(help="A cluster that it may run on. Repeatable.")] = None,
    home: Annotated[str | None, typer.Option(help="Where it would have run without Lowtide.")] = None,
    data_gb: Annotated[float, typer.Option(help="Its data in GB, which keeps it at its home.")] = 0,
    retries: Annotated[int, typer.Option(help="How often to try again if it fails.")] = 0,
    ssh: Annotated[bool, typer.Option("--ssh", help="Give its containers one key pair, made for this job.")] = False,
    service_account: Annotated[str | None, typer.Option(help="The one that its Pods run as.")] = None,
    privileged: Annotated[bool, typer.Option("--privileged", help="Run privileged containers.")] = False,
    project: Annotated[str | None, typer.Option(help="A label for reports, and for `lowtide cancel`.")] = None,
    user: Annotated[str | None, typer.Option(help="A label for reports. By default, whoever has signed in.")] = None,
    job_id: Annotated[str | None, typer.Option("--id", help="The job's id. If it exists, attach to it.")] = None,
    team: ForTeam = None,
    as_json: AsJson = False,
) -> None:
    """Submit a command, wait for it, show its output, and exit with its code. Ctrl-C cancels it.

    With `--id` and no command, or the same command again, attach to that job. Ctrl-C then only detaches.
    SIGTERM and SIGHUP always leave the job running.

    Example: `lowtide run --runtime 30m --deadline 8h -- ./nightly-report.sh`
    """
    from lowtide_cli.following import CutOff, cut_off_by_signals, follow_job, submit_or_attach

    if not command:
        _check_attaching(context, job_id)
    body = {
        "job_id": job_id,
        "team": team,
        "command": command,
        "resources": {"cpu": cpu, "memory": f"{mem_gb}Gi", "nvidia.com/gpu": gpu},
        "gpu_type": gpu_types or (),
        "image": image,
        "cluster_size": size,
        "cluster_mode": mode,
        "scaling_group": group,
        "mounts": [_mount(each) for each in mount or ()],
        "node_selector": dict(_pair(each, "--node-selector") for each in node_selector or ()),
        "tolerations": [_toleration(each) for each in toleration or ()],
        "migratable": migratable,
        "pausable": pausable,
        "priority": priority,
        "preemptible": preemptible,
        "max_runtime_minutes": max_runtime and minutes(max_runtime, "--max-runtime"),
        "env": dict(_pair(each, "--env") for each in env or ()),
        "affinity_clusters": cluster or (),
        "home_cluster": home,
        "data_gb": data_gb,
        "retries": retries,
        "after": after or (),
        "series": series,
        "not_before": not_before and moment(not_before, "--not-before"),
        "ssh": ssh,
        "service_account": service_account,
        "privileged": privileged,
        "project": project,
        "user": user,
    } | timing(runtime, deadline)
    if checkpoint is not None:
        body["checkpoint_seconds"] = math.ceil(round(60 * minutes(checkpoint, "--checkpoint"), 6))
    hub = connect(team)
    is_ours = is_known = False
    try:
        with cut_off_by_signals():
            job_id, is_ours = submit_or_attach(hub, job_id, command or [], body)
            is_known = True
            record = follow_job(hub, job_id, show_output=not as_json)
    except (KeyboardInterrupt, CutOff) as stop:
        if job_id and is_ours and isinstance(stop, KeyboardInterrupt):
            hub.cancel(job_id)
            say(f"{job_id}: cancelled", stderr=True)
        else:
            with suppress(OSError):  # after a hang-up there may be no terminal
                say(_parting(job_id, team, is_known=is_known), stderr=True)
        raise typer.Exit(stop.exit_code if isinstance(stop, CutOff) else INTERRUPTED) from None
    status = record.status
    if as_json:
        print_json(record)
    receipt = f"{receipt_line(record.receipt)}." if record.receipt else ""
    say(" ".join(filter(None, (f"{job_id}: {status.phase}.", status.message, receipt))), stderr=True)
    raise typer.Exit(0 if status.phase == "Completed" else status.exit_code or 1)


def _check_attaching(context: typer.Context, job_id: str | None) -> None:
    if not job_id:
        raise typer.BadParameter("give a command after --, or --id ID to attach to a job", param_hint="COMMAND")
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name not in ("command", "job_id", "team", "as_json") and source and source.name == "COMMANDLINE":
            suggestion = "leave it out, or give the command too"
            raise typer.BadParameter(f"attaching does not change a job; {suggestion}", param_hint=option.opts[0])


def _parting(job_id: str | None, team: str | None, *, is_known: bool) -> str:
    from lowtide_cli.following import attach_command

    if not job_id:
        return "Cut off before the hub answered. `lowtide jobs` shows whether it took the job."
    state = "detached, and the job goes on" if is_known else "cut off before the hub answered"
    return f"{job_id}: {state}. Reattach with `{attach_command(job_id, team)}`."


def _mount(text: str) -> dict[str, str]:
    parts = text.split(":")
    if len(parts) not in (2, 3):
        raise typer.BadParameter(f"{text!r} is not a mount; write it as in my-data:/data:ro", param_hint="--mount")
    return dict(zip(("vfolder", "path", "mode"), parts, strict=False))


def _toleration(text: str) -> dict[str, str]:
    """Written as `kubectl taint` writes a taint. With no value, it covers any."""
    taint, _, effect = text.partition(":")
    key, equals, value = taint.partition("=")
    if not key:
        raise typer.BadParameter(f"{text!r} has no key; write it as in pool=batch", param_hint="--toleration")
    return {"key": key, "operator": "Equal" if equals else "Exists", "value": value, "effect": effect}


def _pair(pair: str, flag: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not equals:
        raise typer.BadParameter(f"{pair!r} has no value; write {pair}=VALUE", param_hint=flag)
    return name, value
