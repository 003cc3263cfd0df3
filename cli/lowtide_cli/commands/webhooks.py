"""`lowtide webhooks`."""

from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson
from lowtide_cli.output import NOTHING, as_served, print_json, print_table, say, when

if TYPE_CHECKING:
    from lowtide.api.teams import ChangedTeam
    from lowtide.api.webhooks import WebhookRecord

app = typer.Typer()

Team = Annotated[str, typer.Argument(help="The team's name.", show_default=False)]


@app.callback(invoke_without_command=True)
def webhooks(context: typer.Context, as_json: AsJson = False) -> None:
    """List, add and remove the URLs to which teams' events are posted.

    Example: `lowtide webhooks`
    """
    if context.invoked_subcommand is None:
        list_webhooks(as_json)


@app.command("list")
def list_webhooks(as_json: AsJson = False) -> None:
    """List webhooks, each with its last result.

    Example: `lowtide webhooks list --json`
    """
    found = [(team.name, each) for team in connect().teams() for each in team.webhooks]
    if as_json:
        print_json({"webhooks": [{"team": team, **as_served(each)} for team, each in found]})
    elif found:
        print_table(("Team", "Id", "URL", "Events", "Pending", "Given up", "Last result"), starmap(_row, found))
    else:
        say("No webhooks. Add one with `lowtide webhooks add`.")


@app.command()
def add(
    team: Team,
    url: Annotated[str, typer.Argument(help="Where its events are posted.", show_default=False)],
    event: Annotated[
        list[str] | None, typer.Option(help="One to send, such as job.failed. By default, all. Repeatable.")
    ] = None,
    secret_file: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A file with its whsec_ secret. By default, one is made."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give a team a webhook, and print its secret if one was made. That is shown only this once.

    Example: `lowtide webhooks add vision https://example.com/lowtide --event job.failed --event job.will-be-late`
    """
    secret = secret_file.read_text(errors="replace").strip() if secret_file else None
    reply = _set(team, [*_kept(team), {"url": url, "events": event or None, "secret": secret}])
    added = reply.webhooks[-1]
    made = reply.made_secrets.get(added.id)
    if as_json:
        print_json(as_served(added) | ({"secret": made} if made else {}))
    elif made:
        say(f"Added the webhook {added.id}. Keep its secret now: it is not shown again.", stderr=True)
        print(made)
    else:
        say(f"Added the webhook {added.id}.")


@app.command()
def remove(
    team: Team,
    webhook_id: Annotated[
        str, typer.Argument(metavar="ID", help="As `lowtide webhooks` lists it.", show_default=False)
    ],
    as_json: AsJson = False,
) -> None:
    """Remove a webhook, and the deliveries that wait for it.

    Example: `lowtide webhooks remove vision 3f9a1c0b7d2e`
    """
    kept = _kept(team)
    if webhook_id not in (each["id"] for each in kept):
        raise typer.BadParameter(
            f"{team} has no webhook {webhook_id!r}; `lowtide webhooks` lists them", param_hint="ID"
        )
    _set(team, [each for each in kept if each["id"] != webhook_id])
    print_json({"removed": webhook_id}) if as_json else say(webhook_id, "removed")


def _kept(team: str) -> list[dict[str, Any]]:
    """The entries that keep the team's webhooks as they are."""
    return [{"id": each.id, "events": each.events} for each in connect().team_named(team).webhooks]


def _set(team: str, entries: list[dict[str, Any]]) -> "ChangedTeam":
    return connect().change_team(team, webhooks=entries)


def _row(team: str, webhook: "WebhookRecord") -> list[str]:
    last = webhook.last_result
    return [
        team,
        webhook.id,
        webhook.url,
        ", ".join(webhook.events or ["all"]),
        f"{webhook.pending:,}",
        f"{webhook.given_up:,}",
        f"{'Delivered' if last.delivered else 'Failed'} {when(last.at)}. {last.message}" if last else NOTHING,
    ]
