"""The pool of connections to PostgreSQL, directly or through a pooler in session mode."""

import random
from functools import partial
from typing import Any

import asyncpg
from asyncpg import InterfaceError, InternalClientError, PostgresError, exceptions
from sqlalchemy import AsyncAdaptedQueuePool, event, exc
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlalchemy.pool import ConnectionPoolEntry

from lowtide.store.postgres_url import PostgresUrl, refused

PING_SECONDS = 2
STATEMENT_SECONDS = 60
IDLE_TRANSACTION_SECONDS = 15
"""PostgreSQL ends a transaction left idle this long, so a frozen replica cannot keep its locks."""
IDLE_BEHIND_POOLER = 2

# Set once connected, since PgBouncer refuses it as a parameter of the start.
_SET_UP = f"""
    SELECT pg_backend_pid(), set_config('idle_in_transaction_session_timeout', '{IDLE_TRANSACTION_SECONDS}s', false)
"""
_TRY_NEXT_HOST = (OSError, exceptions.TargetServerAttributeNotMatched, exceptions.CannotConnectNowError)
_BAD_PARAMETER = (
    exceptions.ClientConfigurationError,
    exceptions.UndefinedObjectError,
    exceptions.InvalidParameterValueError,
    exceptions.CantChangeRuntimeParamError,
)


class _Connection(asyncpg.Connection):  # type: ignore[misc]
    is_behind_pooler = False


class _Pool(AsyncAdaptedQueuePool):
    def _do_return_conn(self, record: ConnectionPoolEntry) -> None:
        """Keep few idle connections to a pooler. Each holds one of the 20 that PgBouncer has for all our services."""
        connection = record.driver_connection
        if connection and connection.is_behind_pooler and self.checkedin() >= IDLE_BEHIND_POOLER:
            try:
                record.close()
            finally:
                self._dec_overflow()
        else:
            super()._do_return_conn(record)


def postgres_engine(url: PostgresUrl) -> AsyncEngine:
    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=partial(_connect, url),
        poolclass=_Pool,
        pool_size=15,
        max_overflow=0,  # those would be made anew for each use, just when the load is highest
        pool_timeout=10,
        hide_parameters=True,
    )

    @event.listens_for(engine.sync_engine, "checkout")
    def ping(connection: Any, record: Any, _proxy: object) -> None:
        if record.info.get("was_used"):
            connection.run_async(_ping)
        record.info["was_used"] = True

    return engine


async def _connect(url: PostgresUrl) -> _Connection:
    """Try each host in turn. asyncpg's own loop has one time limit for all, which a silent first host would use up."""
    *others, last = random.sample(url.dsns, len(url.dsns)) if url.is_shuffled else url.dsns
    for dsn in others:
        try:
            return await _connect_to(dsn, url, url.connect_seconds)
        except _TRY_NEXT_HOST:
            continue
    try:
        return await _connect_to(last, url, url.last_host_seconds)
    except exceptions.TargetServerAttributeNotMatched:
        raise ConnectionError("no host that answers takes writes") from None


async def _connect_to(dsn: str, url: PostgresUrl, seconds: int | None) -> _Connection:
    try:
        connection: _Connection = await asyncpg.connect(
            dsn, timeout=seconds, command_timeout=STATEMENT_SECONDS, connection_class=_Connection
        )
    except _BAD_PARAMETER as error:
        raise refused(f"has a parameter that cannot be used: {error}", "Mend or remove it") from None
    try:
        transport = connection._transport
        if isinstance(transport.get_extra_info("peername"), tuple):  # TCP, and no Unix socket
            for option in url.socket_options:
                transport.get_extra_info("socket").setsockopt(*option)
        # A pooler greets its client with a process id of its own making.
        backend_pid = await connection.fetchval(_SET_UP, timeout=seconds)
        connection.is_behind_pooler = backend_pid != connection.get_server_pid()
    except BaseException:
        connection.terminate()
        raise
    return connection


async def _ping(connection: Any) -> None:
    """SQLAlchemy's own `pool_pre_ping` would give a silent server as long as any statement. The pool connects anew."""
    try:
        await connection.execute("SELECT 1", timeout=PING_SECONDS)
    except (PostgresError, InterfaceError, InternalClientError, OSError) as error:
        connection.terminate()
        raise exc.InvalidatePoolError(str(error) or "no answer in time") from error
