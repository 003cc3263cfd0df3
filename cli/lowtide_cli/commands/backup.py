"""`lowtide backup` and `lowtide restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide_cli.options import AsJson
from lowtide_cli.output import at, print_json, say

if TYPE_CHECKING:
    from lowtide_cli.backup.database import ServiceStore
    from lowtide_cli.backup.file import Contents


def backup(file: Annotated[Path, typer.Argument(help="A new file.")], as_json: AsJson = False) -> None:
    """Write the hub's and the decision engine's data to a file. Lowtide may be running.

    Example: `lowtide backup monday.zip`
    """
    import asyncio
    from datetime import UTC, datetime

    from lowtide.settings import Settings
    from lowtide_cli.backup.database import back_up

    contents = asyncio.run(back_up(Settings.load(), stores(), file, datetime.now(UTC)))
    if as_json:
        print_json(contents.model_dump(mode="json"))
    else:
        say(f"Wrote {_summary(contents)} to {file}. It holds jobs' secrets, so only you may read it.")


def restore(
    file: Annotated[Path, typer.Argument(help="What `lowtide backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Destroy the data that the database holds.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup back, while the hub and the decision engine are stopped. Its unfinished work is then held.

    Example: `lowtide restore monday.zip`
    """
    import asyncio

    from lowtide.settings import Settings
    from lowtide_cli.backup import database

    contents = asyncio.run(database.restore(Settings.load(), stores(), file, replace=replace))
    if as_json:
        print_json(contents.model_dump(mode="json"))
    else:
        say(f"Restored {_summary(contents)} as of {at(contents.made_at)}.")
        say("Start Lowtide. `lowtide held list` then shows the work that is held, and the tokens that are live.")


def stores() -> "list[ServiceStore]":
    from lowtide_cli.backup.database import ServiceStore
    from lowtide_decision_engine import store as engine
    from lowtide_hub import store as hub
    from lowtide_hub.store.seal import break_seal

    return [ServiceStore("hub", hub.MIGRATIONS, break_seal), ServiceStore("engine", engine.MIGRATIONS)]


def _summary(contents: "Contents") -> str:
    parts = (f"the {service}'s data ({sum(part.rows.values()):,} rows)" for service, part in contents.parts.items())
    return " and ".join(parts)
