"""PostgreSQL, and a fresh database for each test."""

import os
import pwd
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import asyncpg

from rigs.conda import conda_bin
from rigs.containers import Container, docker_answers
from rigs.ports import LOOPBACK, free_port
from rigs.processes import Process
from rigs.server import Server
from rigs.waiting import block_on, until

PACKAGES = ("postgresql=18",)
IMAGE = "postgres:18"
USER = "lowtide"
SETTINGS = ("-c", "fsync=off", "-c", "max_connections=200")


class Postgres(Server):
    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        super().__init__(_container(self.port) if docker_answers() else _process(self.port, folder), self._answers)

    @contextmanager
    def fresh_database(self) -> Iterator[str]:
        """The URL of an empty database."""
        name = f"test_{uuid4().hex}"
        self.start()
        block_on(self._execute(f"CREATE DATABASE {name}"))
        yield self._url(name)
        self.start()
        until(lambda: self._drops(name), 60, f"the sessions of {name} to end")

    def _drops(self, database: str) -> bool:
        """Even by force, PostgreSQL gives a database's sessions only 5 s to end."""
        try:
            block_on(self._execute(f"DROP DATABASE {database} WITH (FORCE)"))
        except asyncpg.ObjectInUseError:
            return False
        return True

    def _url(self, database: str) -> str:
        return f"postgresql://{USER}@{LOOPBACK}:{self.port}/{database}"

    async def _execute(self, statement: str) -> None:
        connection = await asyncpg.connect(self._url("postgres"), ssl=False)
        try:
            await connection.execute(statement)
        finally:
            await connection.close()

    def _answers(self) -> bool:
        try:
            block_on(self._execute("SELECT 1"))
        except (OSError, asyncpg.PostgresError):
            return False
        return True


def _container(port: int) -> Container:
    env = {"POSTGRES_USER": USER, "POSTGRES_HOST_AUTH_METHOD": "trust"}
    return Container(IMAGE, {5432: port}, env, command=" ".join(SETTINGS))


def _process(port: int, folder: Path) -> Process:
    programs = conda_bin(*PACKAGES)
    account = leave_root(folder)
    initdb = [programs / "initdb", "-D", "data", "-U", USER, "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
    subprocess.run(initdb, cwd=folder, stdout=subprocess.DEVNULL, check=True, **account)
    command = [programs / "postgres", "-D", "data", "-h", LOOPBACK, "-p", str(port), "-k", "", *SETTINGS]
    # On SIGTERM it would wait for its clients to leave.
    return Process("postgres", command, folder, stop_signal=signal.SIGINT, **account)


def leave_root(folder: Path) -> dict[str, Any]:
    """PostgreSQL refuses to run as root. There, give `folder` to `nobody`, and return the options to run as them."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
