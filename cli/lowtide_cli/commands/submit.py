"""`lowtide submit` and `lowtide quote`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide.figures import Carbon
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
    timing,
)
from lowtide_cli.output import NOTHING, at, grams, money, part_line, place, print_json, print_table, saving, say

if TYPE_CHECKING:
    from lowtide.api.quotes import Quote

_COSTS = {"estimated_cost": "Cost", "baseline_cost": "Baseline cost"}

JobFile = Annotated[
    Path, typer.Argument(help="Jobs, or Kubernetes Job manifests, in JSON or YAML; `-` is standard input.")
]
Home = Annotated[
    str | None,
    typer.Option(help="Its baseline. A manifest stays there unless --cluster adds others, and so does a job's data."),
]
Clusters = Annotated[
    list[str] | None, typer.Option("--cluster", help="One that it may run on, or '*' for any. Repeatable.")
]
Id = Annotated[
    str | None,
    typer.Option("--id", help="The job's id, which never runs twice. For a manifest's first run, by default its name."),
]


def _placing(
    home: str | None, clusters: list[str] | None, gpu_types: list[str] | None, job_id: str | None, team: str | None
) -> dict[str, object]:
    names = ["*"] if "*" in (clusters or ()) else clusters
    given = {"home_cluster": home, "affinity_clusters": names, "gpu_type": gpu_types, "job_id": job_id, "team": team}
    return _stated(**given)


def _stated(**given: object) -> dict[str, object]:
    return {key: value for key, value in given.items() if value}


def submit(
    file: JobFile,
    runtime: Runtime = None,
    series: Series = None,
    deadline: Deadline = None,
    after: After = None,
    home: Home = None,
    clusters: Clusters = None,
    gpu_types: GpuTypes = None,
    pausable: Pausable = False,
    job_id: Id = None,
    team: ForTeam = None,
    all_or_nothing: Annotated[
        bool, typer.Option("--all-or-nothing", help="Check the whole list first, and store none if any is refused.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Submit jobs, with a result for each. One that is refused does not hold up the rest.

    A file in which any job has `after` is checked as a whole first, and its steps may come in any order.

    A manifest with no `--id` runs again once its last run has ended. Give `--id` in a step that may be retried.

    The JSON has each job's record, or `{job_id, errors}`, in the file's order.

    Example: `lowtide submit job.yaml --runtime 30m --deadline 8h`
    """
    from lowtide.client import ReplyLost
    from lowtide.errors import Forbidden, QueueFull, Refusal, Unavailable
    from lowtide.parsing import MOST_FAULTS
    from lowtide_cli.batches import Submitted, causes_among, how_far, report, send_in_batches
    from lowtide_cli.job_files import read_jobs

    given = timing(runtime, deadline) | _placing(home, clusters, gpu_types, job_id, team)
    jobs = read_jobs(file, given | _stated(pausable=pausable, series=series), after)
    hub = connect(team)
    checked: list[Submitted] = []
    if all_or_nothing or jobs.has_steps:
        checked = sorted(send_in_batches(hub, jobs, dry_run=True), key=lambda each: each.index)
        if full := next((each for each in checked if each.found_queue_full), None):
            raise QueueFull(*full.faults)
        if faults := [fault for each in causes_among(checked) for fault in jobs.placed(each.index, each.faults)]:
            raise Refusal(*faults[:MOST_FAULTS], source=jobs.source)
    results: list[Submitted] = []
    try:
        for result in checked if dry_run and checked else send_in_batches(hub, jobs, dry_run=dry_run):
            results.append(result)  # what has come is needed after an interruption
    except (KeyboardInterrupt, Unavailable, Forbidden, PermissionError) as error:
        if results:
            report(jobs, results, dry_run=dry_run, as_json=as_json)
        if (jobs.is_list or isinstance(error, ReplyLost)) and not dry_run:
            say(f"lowtide: {how_far(jobs, len(results))}", stderr=True)
        if isinstance(error, KeyboardInterrupt):
            raise typer.Exit(INTERRUPTED) from None
        raise
    if not jobs.is_list and (only := results[0]).faults:
        raise QueueFull(*only.faults) if only.found_queue_full else Refusal(*only.faults, source=jobs.source)
    report(jobs, results, dry_run=dry_run, as_json=as_json)
    raise typer.Exit(max((1 if each.found_queue_full else 2 for each in results if each.faults), default=0))


def quote(
    file: JobFile,
    runtime: Runtime = None,
    series: Series = None,
    deadline: Deadline = None,
    after: After = None,
    home: Home = None,
    clusters: Clusters = None,
    gpu_types: GpuTypes = None,
    pausable: Pausable = False,
    job_id: Id = None,
    team: ForTeam = None,
    as_json: AsJson = False,
) -> None:
    """Show where and when jobs would run, and at what carbon and cost. Nothing is stored.

    Example: `lowtide quote job.yaml --deadline 24h`
    """
    from lowtide_cli.batches import say_how_read
    from lowtide_cli.job_files import read_jobs
    from lowtide_cli.manifest_files import name_in
    from lowtide_cli.step_quotes import quote_steps

    given = timing(runtime, deadline) | _placing(home, clusters, gpu_types, job_id, team)
    jobs = read_jobs(file, given | _stated(pausable=pausable, series=series), after)
    hub = connect(team)
    quotes = quote_steps(hub, jobs) if any(jobs.links.values()) else jobs.send(lambda x: hub.quote(**x))
    if as_json:
        return print_json(quotes if jobs.is_list else quotes[0])
    names = [str(name_in(body) or number) for number, body in enumerate(jobs.bodies, 1)]
    has_moves = any(each.move_g for each in quotes)
    costs = _COSTS if any(getattr(each, field) is not None for each in quotes for field in _COSTS) else {}
    rows = [
        (
            name,
            place(each.cluster, each.gpu_type) if each.cluster else NOTHING,
            at(each.start),
            grams(each.estimated_co2_g),
            *[grams(each.move_g)] * has_moves,
            NOTHING if each.saved_g is None else _baseline(each),
            saving(each.saved_g, each.baseline_co2_g) if each.cluster else NOTHING,
            *(money(getattr(each, field)) if each.cluster else NOTHING for field in costs),
        )
        for name, each in zip(names, quotes, strict=True)
    ]
    print_table(("Job", "Cluster", "Start", "CO2", *["Move"] * has_moves, "Baseline", "Saving", *costs.values()), rows)
    for name, body, each in zip(names, jobs.bodies, quotes, strict=True):
        say(f"{name}: {each.reason}" if jobs.is_list else f"\n{each.reason}")
        for part in each.parts:
            say(f"  Runs {part_line(part)}.")
        say(f"  {each.home_rule}")
        say(f"  {each.runtime_basis}")
        if body.get("manifest"):
            say_how_read(each.resources, each.notes)
            for other in each.alternatives:
                say(f"  Not {other.cluster}: {other.reason}")
        else:
            for note in each.notes:
                say(f"  {note}.")
    return None


def _baseline(quoted: "Quote") -> str:
    assumed = " (assumed)" if quoted.baseline_assumed else ""
    where, co2_g = f"on {quoted.baseline_cluster}{assumed}", quoted.baseline_co2_g
    return f"{NOTHING} {where}" if co2_g is None else Carbon(f"{{}} {where}", co2_g)
