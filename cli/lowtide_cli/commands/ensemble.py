"""`lowtide ensemble`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import INTERRUPTED, AsJson, Deadline, ForTeam, Team, timing
from lowtide_cli.output import as_served, print_json, say

if TYPE_CHECKING:
    from lowtide.api.ensembles import (
        EnsembleRecord,
    )
    from lowtide.client import Client

app = typer.Typer(
    help="Run groups of jobs that scale their own nodes.\n\nExample: `lowtide ensemble submit sweep.yaml --watch`",
    no_args_is_help=True,
)

LISTED = 50

Name = Annotated[str, typer.Argument(help="The ensemble's name.", show_default=False)]
Watch = Annotated[
    bool, typer.Option("--watch", "-w", help="Show progress until it ends. Exits with 1 unless it has completed.")
]


@app.command()
def submit(
    file: Annotated[Path, typer.Argument(help="An ensemble, in JSON or YAML; `-` is standard input.")],
    deadline: Deadline = None,
    team: ForTeam = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check, and store nothing.")] = False,
    watch: Watch = False,
    as_json: AsJson = False,
) -> None:
    """Submit an ensemble. With a deadline, it runs wide in clean hours and narrow in dirty ones.

    Example: `lowtide ensemble submit sweep.yaml --deadline 8h --watch`, where the file is:

    ```
    name: sweep
    members:
      - {name: pool, cluster: demo-wind, node: {cpu: 1, mem_gb: 1}, max_size: 4}
    jobs:
      - {name: nap, command: [sleep, "2"], count: 20}
    ```
    """
    from lowtide.api.ensembles import EnsembleRecord
    from lowtide.client.reading import read
    from lowtide_cli.ensembles.files import faults_in, read_ensemble
    from lowtide_cli.following import ended_before

    if dry_run and watch:
        raise typer.BadParameter("a dry run starts nothing to watch; leave one of the two out", param_hint="--watch")
    body = read_ensemble(file) | timing(None, deadline) | ({"team": team} if team else {})
    hub = connect(team)
    with faults_in(file):
        response = hub.request("POST", "ensembles", body=body, dry_run=str(dry_run))
    record, is_new = read(EnsembleRecord, response.json()), response.status_code == 201
    name, tasks = record.name, sum(dict(record.status.counts).values())
    if not as_json:
        done = "was already submitted" if not is_new else "would be submitted" if dry_run else "submitted"
        say(f"{name} {done}: {tasks:,} task{'' if tasks == 1 else 's'} under {record.algorithm.name}.")
    if not is_new and (over := ended_before(record.status, "name")):
        say(f"{name}: {over}.", stderr=as_json)
    if watch:
        _watch(hub, record, as_json=as_json)
    if as_json:
        print_json(record)
    elif not dry_run and not record.status.completion_time:
        whose = f" --team {record.team}" if body.get("team") else ""
        say(f"Follow it with `lowtide ensemble status {name}{whose} --watch`.")


@app.command()
def status(
    name: Annotated[str | None, typer.Argument(help="The ensemble's name. With none, all are listed.")] = None,
    watch: Watch = False,
    events: Annotated[bool, typer.Option("--events", help="Show every decision, with its reason.")] = False,
    team: Team = None,
    as_json: AsJson = False,
) -> None:
    """Show an ensemble's tasks, members, history and receipt, or list the ensembles.

    Example: `lowtide ensemble status sweep --watch`
    """
    if not name and (watch or events):
        suggestion = "name an ensemble; `lowtide ensemble status` lists them"
        raise typer.BadParameter(suggestion, param_hint="--watch" if watch else "--events")
    hub = connect(team)
    if not name:
        _list(hub, as_json=as_json)
    elif watch:
        _watch(hub, hub.ensemble(name), as_json=as_json, events=events)
    else:
        _show(hub, hub.ensemble(name), as_json=as_json, events=events)


@app.command()
def add(
    name: Name,
    file: Annotated[Path | None, typer.Argument(help="Groups of jobs, in JSON or YAML; `-` is standard input.")] = None,
    group: Annotated[str | None, typer.Option(help="A group that it has, in place of a file.")] = None,
    count: Annotated[int | None, typer.Option(min=1, help="How many tasks to add to --group: 1 by default.")] = None,
    team: Team = None,
    as_json: AsJson = False,
) -> None:
    """Add jobs to an ensemble that has not ended. Each call adds its counts again.

    Example: `lowtide ensemble add sweep --group nap --count 10`
    """
    from lowtide.api.ensembles import EnsembleRecord
    from lowtide.client.reading import read
    from lowtide.errors import Refusal, suggest_one_of
    from lowtide_cli.ensembles.files import faults_in, read_more_jobs

    if bool(file) == bool(group) or (file and count):
        raise typer.BadParameter("give either a file, or --group and --count")
    hub = connect(team)
    if file:
        body, wrapping = read_more_jobs(file)
        with faults_in(file, without=wrapping):
            record = read(EnsembleRecord, hub.post("ensembles", name, "jobs", body=body))
    else:
        # The hub would take a mistyped name for a new group, with no command.
        if group not in (known := [each.name for each in hub.ensemble(name).jobs]):
            message, suggestion = f"{name} has no group named {group!r}", suggest_one_of(str(group), known)
            raise Refusal.of("known-group", "--group", message, suggestion, value=group)
        record = hub.add_to_ensemble(name, [{"name": group, "count": count or 1}])
    _tell(record, "has more jobs", as_json=as_json)


@app.command()
def pause(name: Name, team: Team = None, as_json: AsJson = False) -> None:
    """Launch nothing more. Running tasks go on, and members shrink to their minimum as those end.

    Example: `lowtide ensemble pause sweep`
    """
    _tell(connect(team).pause_ensemble(name), "paused", as_json=as_json)


@app.command()
def resume(name: Name, team: Team = None, as_json: AsJson = False) -> None:
    """Go on after a pause.

    Example: `lowtide ensemble resume sweep`
    """
    _tell(connect(team).resume_ensemble(name), "resumed", as_json=as_json)


@app.command()
def cancel(name: Name, team: Team = None, as_json: AsJson = False) -> None:
    """Stop an ensemble's running tasks, and give up its nodes. Its record is kept.

    Example: `lowtide ensemble cancel sweep`
    """
    _tell(connect(team).cancel_ensemble(name), "cancelled", as_json=as_json)


def _tell(record: "EnsembleRecord", done: str, *, as_json: bool) -> None:
    from lowtide_cli.ensembles.report import counts_line

    print_json(record) if as_json else say(f"{record.name} {done}: {counts_line(record.status.counts)}.")


def _list(hub: "Client", *, as_json: bool) -> None:
    from lowtide_cli.ensembles.report import print_list

    if as_json:
        print_json({"ensembles": hub.ensembles()})
        return
    unfinished, ended = hub.ensembles(ended=False), hub.ensembles(ended=True, limit=LISTED + 1)
    by_name = {(each.team, each.name): each for each in (*unfinished, *ended[:LISTED])}  # one may have just ended
    if by_name:
        print_list(list(by_name.values()))
    else:
        say("No ensembles. `lowtide ensemble submit --help` shows how to write one.")
    if len(ended) > LISTED:
        say(f"Of those that have ended, the newest {LISTED}. --json lists them all.")


def _show(hub: "Client", record: "EnsembleRecord", *, as_json: bool, events: bool) -> None:
    from lowtide_cli.ensembles.report import print_status

    decisions = hub.ensemble_events(record.name) if events else None
    if as_json:
        print_json(as_served(record) | {"events": decisions} if events else record)
    else:
        print_status(record, decisions)


def _watch(hub: "Client", record: "EnsembleRecord", *, as_json: bool, events: bool = False) -> NoReturn:
    from lowtide_cli.ensembles.report import print_receipt
    from lowtide_cli.ensembles.watching import watch_ensemble

    whose = f" --team {hub.team}" if hub.team else ""
    hub.team = record.team  # a namesake that comes later must not take its place
    try:
        record = watch_ensemble(hub, record, stderr=as_json)
    except KeyboardInterrupt:
        say(f"Stopped watching. It goes on, until `lowtide ensemble cancel {record.name}{whose}`.", stderr=True)
        raise typer.Exit(INTERRUPTED) from None
    _show(hub, record, as_json=as_json, events=events) if as_json or events else print_receipt(record)
    raise typer.Exit(0 if record.status.phase == "Completed" else 1)
