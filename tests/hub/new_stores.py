"""Each test's hub starts on a copy of a database that was migrated once."""

import secrets
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import create_engine

from lowtide.store.migrate import upgrade
from lowtide_hub.store import MIGRATIONS


def spare_the_migrations(settings):
    """Does nothing unless the hub is about to make a new SQLite file."""
    file = settings.data_dir / "hub.db"
    if settings.database_url or not settings.data_dir.is_dir() or any(settings.data_dir.glob("hub.db*")):
        return
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.deserialize(_migrated())
        with copy:
            copy.execute("UPDATE lineage SET id = ?", [secrets.token_hex(8)])
        file.write_bytes(copy.serialize())


@cache
def _migrated():
    with TemporaryDirectory() as folder:
        engine = create_engine(f"sqlite:///{folder}/hub.db")
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            upgrade(connection, "hub", MIGRATIONS)
        engine.dispose()
        return Path(folder, "hub.db").read_bytes()
