"""`lowtide held`."""

from typing import Annotated

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson
from lowtide_cli.output import at, print_json, print_table, say, say_lines, when

app = typer.Typer(
    help="Review the work that is held after a restore of the database.\n\nExample: `lowtide held list`",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command("list")
def list_held(as_json: AsJson = False) -> None:
    """List what is held, the tokens that came back with the backup, and the runs that the hub does not know.

    Example: `lowtide held list`
    """
    record = connect().last_restore()
    if as_json:
        print_json(record)
        return
    if not record.noticed_at:
        say("Nothing is held, since no restore has been noticed.")
        return
    evidence = f": {record.evidence}" if record.evidence else ""
    say(f"At {at(record.noticed_at)} the hub noticed a restore of its database{evidence}.")
    if held := record.held:
        say("This work may have run since the backup. It starts nothing new until the admin confirms it.")
        rows = [(e.name, e.kind, e.team, when(e.submitted_at), e.followed_on or "") for e in held]
        print_table(("Held", "Kind", "Team", "Submitted", "Followed on"), rows)
    else:
        say("Nothing is held.")
    if tokens := record.tokens:
        say()
        say("These tokens work, even if they were revoked after the backup. `lowtide teams revoke` ends one.")
        print_table(("Token", "Team", "Issued"), [(e.token_id, e.team, when(e.created_at)) for e in tokens])
    if runs := record.unknown_runs:
        say()
        say("These runs are of jobs that came after the backup. They are left alone.")
        print_table(("Job", "Team", "Cluster"), [(each.job_id, each.team or "", each.cluster) for each in runs])
    if record.needs_review and record.evidence:
        say()
        say("Decide with `lowtide held confirm` and `lowtide held cancel`. Either ends the review when given --all.")


def _add_command(verb: str, done: str, does: str, example: str) -> None:
    @app.command(verb, help=f"{does}\n\nExample: `lowtide held {verb} {example}`")
    def decide(
        jobs: Annotated[list[str] | None, typer.Argument(help="Held jobs' ids.")] = None,
        ensembles: Annotated[
            list[str] | None, typer.Option("--ensemble", help="A held ensemble. May be repeated.")
        ] = None,
        everything: Annotated[bool, typer.Option("--all", help="All that is held. This also ends the review.")] = False,
        team: Annotated[str | None, typer.Option(help="Only this team's.")] = None,
        as_json: AsJson = False,
    ) -> None:
        if everything == bool(jobs or ensembles):
            raise typer.BadParameter("name jobs or ensembles, or give --all")
        hub = connect()
        decide_on = hub.confirm_held if verb == "confirm" else hub.cancel_held
        record = decide_on(jobs or (), ensembles or (), everything=everything, team=team)
        lines = [f"{each.name} {done}" for each in record.decided] or [f"Nothing was left to {verb}."]
        print_json(record) if as_json else say_lines(lines)


_add_command("confirm", "confirmed", "Let held work run, even if it has run since the backup.", "ml-training-1")
_add_command("cancel", "cancelled", "Cancel held work. --all spares the jobs whose runs are still followed.", "--all")
