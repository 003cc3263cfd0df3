"""`lowtide audit`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson, past
from lowtide_cli.output import NOTHING, print_json, print_table, say

if TYPE_CHECKING:
    from lowtide.api.audit import AuditEntry

_OPENING = ("WHEN (UTC)", "WHO", "ACTION", "SUBJECT")


def audit(
    subject: Annotated[str | None, typer.Option(help="Only changes to the cluster, team or job of this name.")] = None,
    action: Annotated[str | None, typer.Option(help="As in cluster.changed, or cluster for any of its own.")] = None,
    actor: Annotated[str | None, typer.Option(help="Only changes by this person or team, or by admin.")] = None,
    since: Annotated[str | None, typer.Option("--from", help="A date or time, or as in 30d for so long ago.")] = None,
    until: Annotated[str | None, typer.Option("--to", help="Likewise. Changes then or later are left out.")] = None,
    team: Annotated[str | None, typer.Option(help="For the admin: only what concerns this team.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many to show; 0 for all.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List who changed what, newest first.

    Example: `lowtide audit --action cluster --from 30d`
    """
    wanted = {"subject": subject, "action": action, "actor": actor}
    wanted |= {"since": past(since, "--from"), "until": past(until, "--to")}
    page = connect(team).audit(limit=limit or None, **wanted)
    if as_json:
        return print_json(page)
    if not page.entries:
        return say("No change matches." if team or any(wanted.values()) else "Nothing has been changed yet.")
    rows = ((*_opening(x), x.team or NOTHING, "; ".join(x.lines)) for x in page.entries)
    print_table((*_OPENING, "TEAM", "CHANGE"), rows)
    return say("There are older ones. Give --limit 0 to see all.") if page.next else None


def print_changes(entries: Iterable["AuditEntry"]) -> None:
    """A report's entries, which name no team."""
    print_table((*_OPENING, "CHANGE"), ((*_opening(x), "; ".join(x.lines)) for x in entries))


def _opening(entry: "AuditEntry") -> tuple[str, ...]:
    return f"{entry.at:%Y-%m-%d %H:%M:%S}", entry.actor, entry.action, entry.subject
