"""Each service brings its own tables up to date when it starts."""

import asyncio
import time
from pathlib import Path

import structlog
from alembic.config import Config
from alembic.operations import Operations
from alembic.runtime.environment import EnvironmentContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from lowtide.errors import Fault, Refusal, Unavailable
from lowtide.store.database import Database

log = structlog.get_logger()

WAIT_SECONDS = 30
"""How long a starting service waits for a database that is itself still starting."""


async def migrate(database: Database, service: str, folder: Path) -> None:
    """Apply the Alembic revisions in `folder/versions`, all or none, one replica at a time."""
    give_up_at = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            async with database.write(alone_in=f"{service}.migrate") as connection:
                return await connection.run_sync(_upgrade, service, ScriptDirectory(folder))
        except Unavailable as error:
            if not database.is_shared or time.monotonic() > give_up_at:
                raise
            log.warning("waiting for the database", reason=str(error))
            await asyncio.sleep(1)


def _upgrade(connection: Connection, service: str, scripts: ScriptDirectory) -> None:
    environment = EnvironmentContext(Config(), scripts)
    environment.configure(connection, version_table=f"{service}_schema_version")
    context = environment.get_context()
    revisions = list(scripts.walk_revisions())[::-1]
    applied = [None, *(revision.revision for revision in revisions)]
    if (current := context.get_current_revision()) not in applied:
        message = f"has the {service} schema {current}, which a newer Lowtide wrote"
        raise Refusal(Fault(rule="schema", field="the database", message=message, suggestion="Upgrade Lowtide"))
    for revision in revisions[applied.index(current) :]:
        # Passed in, since Alembic's own `op` is a global, and two services in one process may migrate at once.
        revision.module.upgrade(Operations(context))
        context.stamp(scripts, revision.revision)
