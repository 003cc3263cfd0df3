"""`lowtide audit`."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide.differences import difference_lines
from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson, past
from lowtide_cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from lowtide.client.service import Json

PAGE = 1000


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
    client, entries, cursor = connect(team), list["Json"](), None
    query = {"subject": subject, "action": action, "actor": actor}
    query |= {"from": past(since, "--from"), "to": past(until, "--to")}
    while True:
        page = client.get("audit", limit=min(limit - len(entries), PAGE) if limit else PAGE, cursor=cursor, **query)
        entries, cursor = entries + page["entries"], page["next"]
        if not cursor or len(entries) == limit:
            break
    if as_json:
        return print_json({"entries": entries, "next": cursor})
    if not entries:
        return say("No change matches." if team or any(query.values()) else "Nothing has been changed yet.")
    print_changes(entries)
    return say("There are older ones. Give --limit 0 to see all.") if cursor else None


def print_changes(entries: Iterable["Json"]) -> None:
    rows = (
        (
            f"{datetime.fromisoformat(each['at']):%Y-%m-%d %H:%M:%S}",
            each["actor"],
            each["action"],
            each["subject"],
            "; ".join(difference_lines(each["before"], each["after"])),
        )
        for each in entries
    )
    print_table(("WHEN (UTC)", "WHO", "ACTION", "SUBJECT", "CHANGE"), rows)
