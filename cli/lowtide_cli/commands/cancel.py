"""`lowtide cancel`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lowtide_cli.commands import connect
from lowtide_cli.completion import job_ids
from lowtide_cli.options import AsJson
from lowtide_cli.output import complain, print_json, say

if TYPE_CHECKING:
    from lowtide.api.cancelling import Cancellations

MOST_LISTED = 20


def cancel(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="The jobs' ids.", autocompletion=job_ids)
    ] = None,
    project: Annotated[str | None, typer.Option(help="All unfinished jobs of this project.")] = None,
    team: Annotated[str | None, typer.Option(help="For the admin: act for this team.")] = None,
    phase: Annotated[str | None, typer.Option(help="All that are Pending, or all that are Running.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="All unfinished jobs of the team in --team.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the jobs that it would cancel.")] = False,
    as_json: AsJson = False,
) -> None:
    """Cancel jobs by id, or all that match the options, and stop those that run. Their records are kept.

    It does not ask first. An id that is unknown or has ended stops no other, and makes the exit code 2.

    Example: `lowtide cancel --project sweep-42 --phase Pending`
    """
    for flag, value in {"--project": project, "--team": team, "--phase": phase}.items():
        if value is not None and not value.strip():
            raise typer.BadParameter("is empty, so nothing was cancelled", param_hint=flag)
    if everything and not team:
        raise typer.BadParameter("needs --team, to say whose jobs", param_hint="--all")
    if not (ids or project or phase or everything):  # --team alone may be `--team T $ID` with an empty variable
        raise typer.BadParameter("say which jobs: give their ids, --project, --phase, or --team with --all")
    if ids and (project or phase or everything):
        raise typer.BadParameter("give either ids, or --project, --phase and --all")
    hub = connect(team)
    if ids and len(ids) == 1 and not dry_run:
        record = hub.cancel(ids[0])
        print_json(record) if as_json else say(ids[0], "cancelled")
        return
    done = hub.cancel_many(ids or None, project=project, team=team, phase=phase and phase.capitalize(), dry_run=dry_run)
    print_json(done) if as_json else _show(done, dry_run=dry_run)
    for each in done.failed:
        complain(each.detail)
    raise typer.Exit(2 if done.failed else 0)


def _show(done: "Cancellations", *, dry_run: bool) -> None:
    count, has_teams = len(done.cancelled), len({each.team for each in done.cancelled}) > 1
    verb = "would be cancelled" if dry_run else "cancelled"
    for each in done.cancelled if dry_run or count <= MOST_LISTED else ():
        say(f"{each.job_id} of {each.team}" if has_teams else each.job_id, verb)
    if count or done.failed:
        say(f"{count:,} job{'s' * (count != 1)} {verb}" + f", and {len(done.failed):,} not" * bool(done.failed) + ".")
    else:
        say("No unfinished job matches, so none was cancelled.")
