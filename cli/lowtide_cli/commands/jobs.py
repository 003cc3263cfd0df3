"""`lowtide jobs`, `logs`, `retry`, `start-now` and `deadline`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from lowtide.figures import Carbon, some_names
from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson, JobId, Team, moment
from lowtide_cli.output import (
    NOTHING,
    at,
    coloured,
    emitted_by,
    money,
    print_json,
    print_table,
    saving,
    say,
    when,
)

if TYPE_CHECKING:
    from lowtide.api.jobs import JobRecord


def jobs(
    phase: Annotated[str | None, typer.Option(help="Pending, Running, Completed, Failed or Cancelled.")] = None,
    ensemble: Annotated[str | None, typer.Option(help="Only the tasks that this ensemble has launched.")] = None,
    team: Annotated[str | None, typer.Option(help="For the admin: only this team's.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="How many to show: 50, or all with --json.")] = None,
    as_json: AsJson = False,
) -> None:
    """List jobs, newest first.

    Example: `lowtide jobs --phase Pending`
    """
    hub, phase = connect(team), phase and phase.capitalize()
    if ensemble:
        hub.ensemble(ensemble)  # a mistyped name is refused, and not shown as having no jobs
    most = limit or (None if as_json else 50)
    found = hub.jobs(phase=phase, ensemble=ensemble, limit=most and most + 1)
    records = found[:most]
    if as_json:
        print_json({"appwrappers": records})
    elif not records:
        hint = f"ensemble status {ensemble}" if ensemble else "run --runtime 5s -- echo hello"
        say(f"No {phase + ' ' if phase else ''}jobs{f' of {team}' if team else ''}. Try `lowtide {hint}`.")
    else:
        has_teams = bool(team) or any(each.metadata.team != "admin" for each in records)
        headings = ("Job", *["Team"] * has_teams, "Phase", "Cluster", "Start", "Deadline", "CO2", "Saved")
        has_costs = any(each.receipt and each.receipt.cost is not None for each in records)
        rows = (_row(each, has_teams=has_teams, has_costs=has_costs) for each in records)
        print_table((*headings, *["Cost"] * has_costs), rows)
        if any(each.receipt and each.receipt.saved_g is None for each in records):
            say("`lowtide explain JOB` says why a saving is not known.")
        if any(each.status.held for each in records):
            say("The database was restored, so jobs are held until the admin has been through `lowtide held list`.")
        if len(found) > len(records):
            of_all = "" if ensemble or team else f" of {hub.job_counts()[phase or 'total']}"
            say(f"The newest {len(records)}{of_all}. --limit shows more.")


def _row(record: "JobRecord", *, has_teams: bool, has_costs: bool) -> list[Any]:
    spec, status, receipt = record.spec, record.status, record.receipt
    is_over = bool(status.completion_time)
    estimate = None if is_over else record.metadata.estimated_co2_g
    flags = [flag for flag in ("held", "late", "overrun") if getattr(status, flag)]
    return [
        record.job_id,
        *[record.metadata.team] * has_teams,
        coloured(status.phase).append(f" ({', '.join(flags)})" if flags else "", "red"),
        status.cluster or (None if is_over else spec.target_cluster) or NOTHING,
        when(status.start_time or (None if is_over else record.metadata.planned_start)),
        when(spec.deadline),
        emitted_by(receipt) if receipt else NOTHING if estimate is None else Carbon("~{}", estimate),
        saving(receipt.saved_g, receipt.baseline_co2_g) if receipt else NOTHING,
        *[money(receipt.cost) if receipt else NOTHING] * has_costs,
    ]


def logs(
    job_id: JobId,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until the job ends.")] = False,
    attempt: Annotated[int | None, typer.Option(min=1, help="An earlier attempt's.")] = None,
    team: Team = None,
    as_json: AsJson = False,
) -> None:
    """Print the last 1 MiB of a job's output.

    Example: `lowtide logs ml-training-1 --follow`
    """
    from lowtide_cli.following import follow_job

    hub = connect(team)
    if follow and not attempt:
        follow_job(hub, job_id, show_output=not as_json)
    if as_json or attempt or not follow:
        text = hub.logs(job_id, attempt)
        print_json({"job_id": job_id, "logs": text}) if as_json else print(text, end="")


def retry(job_id: JobId, team: Team = None, as_json: AsJson = False) -> None:
    """Run a failed or cancelled job again, and the steps that its end ended.

    Example: `lowtide retry ml-training-1`
    """
    record = connect(team).retry(job_id)
    late = ", as soon as it can, since it will miss its deadline" if record.status.late else ""
    print_json(record) if as_json else say(job_id, f"will run again{late}")


def start_now(job_id: JobId, team: Team = None, as_json: AsJson = False) -> None:
    """Stop waiting for a cleaner time.

    Example: `lowtide start-now ml-training-1`
    """
    record = connect(team).start_now(job_id)
    cluster = record.status.cluster
    outlook = f"is already released to {cluster}" if cluster else "starts as soon as a cluster has room"
    if not cluster and (earlier := record.status.waits_for):
        outlook += f", once {some_names(earlier)} {'have' if earlier[1:] else 'has'} completed"
    print_json(record) if as_json else say(job_id, outlook)


def deadline(
    job_id: JobId,
    when: Annotated[str, typer.Argument(help="When it must have ended: 8h from now, a time, or `none`.")],
    team: Team = None,
    as_json: AsJson = False,
) -> None:
    """Change a waiting job's deadline. It is planned again, with the steps before it.

    Example: `lowtide deadline ml-training-1 4h`
    """
    wanted = None if when.lower() == "none" else moment(when, "WHEN")
    record = connect(team).set_deadline(job_id, wanted)
    stamp = record.spec.deadline
    outlook = f"must end by {at(stamp)}" if stamp else "has no deadline, so it starts as soon as it can"
    if not stamp and (needed_by := record.metadata.needed_by):
        outlook = f"has no deadline of its own, and the steps after it need it by {at(needed_by)}"
    print_json(record) if as_json else say(job_id, outlook)
