"""Each service brings its own tables up to date when it starts."""

import asyncio
import time
from functools import cache
from pathlib import Path

import structlog
from alembic.config import Config
from alembic.operations import Operations
from alembic.runtime.environment import EnvironmentContext
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from lowtide.errors import Refusal, Unavailable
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
                return await connection.run_sync(upgrade, service, folder)
        except Unavailable as error:
            if not database.is_shared or time.monotonic() > give_up_at:
                raise
            log.warning("waiting for the database", reason=str(error))
            await asyncio.sleep(1)


def version_table(service: str) -> str:
    return f"{service}_schema_version"


def revisions_in(folder: Path) -> list[str]:
    """Oldest first."""
    return [script.revision for script in _scripts_in(folder).walk_revisions()][::-1]


def current_revision(connection: Connection, service: str, folder: Path) -> str | None:
    """None if the service has no tables there. One that a newer Lowtide wrote is refused."""
    context = MigrationContext.configure(connection, opts={"version_table": version_table(service)})
    if (current := context.get_current_revision()) not in (None, *revisions_in(folder)):
        message = f"has the {service} schema {current}, which a newer Lowtide wrote"
        raise Refusal.of("schema", "the database", message, "Upgrade Lowtide")
    return current


def upgrade(connection: Connection, service: str, folder: Path, to: str | None = None) -> None:
    """Up to the revision `to`, or else the last."""
    scripts, current = _scripts_in(folder), current_revision(connection, service, folder)
    environment = EnvironmentContext(Config(), scripts)
    environment.configure(connection, version_table=version_table(service))
    context = environment.get_context()
    for script in list(scripts.iterate_revisions(to or "head", current))[::-1]:
        # Passed in, since Alembic's own `op` is a global, and two services in one process may migrate at once.
        script.module.upgrade(Operations(context))
        context.stamp(scripts, script.revision)


@cache
def _scripts_in(folder: Path) -> ScriptDirectory:
    """Kept, since each new one loads every revision's module again."""
    return ScriptDirectory(folder)
