"""Checks of PostgreSQL, RabbitMQ and Redis, through the clients that the services use."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from lowtide.errors import Unavailable
from lowtide.settings import PREFIX, Settings
from lowtide_cli.doctor.findings import Finding
from lowtide_cli.installed import has_servers


async def _ask_postgresql(url: str, settings: Settings) -> None:
    from lowtide.store.database import open_database
    from lowtide.store.health import check_rights
    from lowtide_decision_engine import schema as engine
    from lowtide_hub.store import schema as hub

    async with open_database(settings, "doctor") as database:
        await check_rights(database, [*hub.metadata.tables, *engine.metadata.tables])


async def _ask_rabbitmq(url: str, settings: Settings) -> None:
    from lowtide.bus.rabbitmq.connection import BrokerConnection

    logging.getLogger("aiormq").setLevel(logging.CRITICAL)
    async with BrokerConnection(url, "lowtide doctor") as broker:  # a whole bus would declare exchanges and queues
        await broker.reconnect()


async def _ask_redis(url: str, settings: Settings) -> None:
    from lowtide.cache.redis import open_redis

    async with open_redis(url) as backend:
        await backend.check()


@dataclass(frozen=True)
class Server:
    name: str
    setting: str
    stand_in: str
    parts_of_url: str
    ask: Callable[[str, Settings], Awaitable[None]]
    slow_imports: tuple[str, ...]

    def load_client(self, settings: Settings) -> None:
        if getattr(settings, self.setting) and has_servers():
            with suppress(ImportError):  # the check reports it
                for module in self.slow_imports:
                    import_module(module)

    def check(self, settings: Settings) -> list[Finding]:
        variable = PREFIX + self.setting.upper()
        if not (secret := getattr(settings, self.setting)):
            return [Finding(self.name, "skipped", f"{variable} is unset here, which means {self.stand_in}")]
        if (url := secret.get_secret_value()).startswith("sqlite") and self.setting == "database_url":
            return [Finding(self.name, "skipped", f"{variable} names SQLite")]  # opening it could make the file
        if not has_servers():
            return [Finding(self.name, "skipped", "needs the whole of Lowtide, and only its client is installed")]

        async def ask() -> None:
            await self.ask(url, settings)

        mend = f"Start {self.name}, or mend the {self.parts_of_url} in {variable}"
        try:
            asyncio.run(ask())
        except Unavailable as error:
            return [Finding(self.name, "failed", str(error), mend)]
        except ValueError:  # its words may quote a part of the password
            mend = f"Mend {variable}, with any punctuation in the password percent-encoded"
            return [Finding(self.name, "failed", f"{variable} cannot be read as a URL", mend)]
        return [Finding(self.name, "ok", f"answers at {variable}")]


SERVERS = (
    Server(
        "PostgreSQL",
        "database_url",
        "SQLite",
        "host, port, login or database",
        _ask_postgresql,
        ("lowtide.store.health", "lowtide_decision_engine.schema", "lowtide_hub.store.schema"),
    ),
    Server(
        "RabbitMQ",
        "amqp_url",
        "a bus within the process",
        "host, port, login or virtual host",
        _ask_rabbitmq,
        ("lowtide.bus.rabbitmq",),
    ),
    Server(
        "Redis",
        "redis_url",
        "a cache within the process",
        "host, port or password",
        _ask_redis,
        ("lowtide.cache.redis",),
    ),
)
