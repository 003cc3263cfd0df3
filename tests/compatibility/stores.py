"""The two stores as plain SQL, with none of Lowtide's code between."""

import asyncio
import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import asyncpg

from rigs import postgres
from rigs.conda import conda_bin

SERVICES = ("hub", "engine")


@dataclass(frozen=True)
class Store:
    """PostgreSQL if it has a URL, and otherwise the SQLite files in the data folder."""

    data_dir: Path
    url: str | None = None

    @property
    def kind(self) -> str:
        return "postgresql" if self.url else "sqlite"

    async def dump(self, folder: Path) -> None:
        if self.url:
            command = [conda_bin(*postgres.PACKAGES) / "pg_dump", "--inserts", "--no-owner", self.url]
            text = await asyncio.to_thread(subprocess.check_output, command, text=True)
            # Comments, blank lines, and commands that only psql knows.
            (folder / "postgresql.sql").write_text(re.sub(r"(?m)^(--.*|\\(un)?restrict .*)?\n", "", text))
            return
        for service in SERVICES:
            with closing(self._sqlite(service)) as connection:
                (folder / f"{service}.sqlite.sql").write_text("\n".join(connection.iterdump()) + "\n")

    async def load(self, folder: Path) -> None:
        if self.url:
            await self._on_postgresql("execute", (folder / "postgresql.sql").read_text())
            return
        for service in SERVICES:
            with closing(self._sqlite(service)) as connection:
                connection.executescript((folder / f"{service}.sqlite.sql").read_text())

    async def rows(self, service: str, query: str) -> list[tuple]:
        if self.url:
            return [tuple(row) for row in await self._on_postgresql("fetch", query)]
        # A running service needs the event loop to finish its write, and this one may be waiting for that.
        return await asyncio.to_thread(self._on_sqlite, service, query)

    def _on_sqlite(self, service: str, query: str) -> list[tuple]:
        with closing(self._sqlite(service)) as connection:
            return connection.execute(query).fetchall()

    def _sqlite(self, service: str) -> sqlite3.Connection:
        return sqlite3.connect(self.data_dir / f"{service}.db", isolation_level=None, timeout=60)

    async def _on_postgresql(self, method: str, sql: str):
        connection = await asyncpg.connect(self.url, ssl=False)
        try:
            return await getattr(connection, method)(sql)
        finally:
            await connection.close()
