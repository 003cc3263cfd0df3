"""The ways to reach PostgreSQL that its own tools know."""

import asyncio
import socket
from contextlib import AsyncExitStack

import pytest
from sqlalchemy import text

from lowtide.errors import Refusal, Unavailable
from lowtide.settings import Settings
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_hub.bootstrap import MIGRATIONS
from lowtide_hub.store.leader import Leadership
from rigs.pgbouncer import running_pgbouncer
from rigs.ports import LOOPBACK, free_port
from rigs.relay import Relay
from rigs.waiting import eventually


def opened(url):
    return open_database(Settings(database_url=url), "hub")


async def ask(url, question):
    async with opened(url) as database, database.read() as connection:
        return await connection.scalar(text(question))


@pytest.fixture
def pooled_url(postgres, postgres_url):
    with running_pgbouncer(postgres.port) as port:
        yield postgres_url.replace(f":{postgres.port}/", f":{port}/")


async def test_a_default_pgbouncer_carries_migrations_time_limits_and_the_lead(pooled_url):
    assert await ask(pooled_url, "SHOW idle_in_transaction_session_timeout") == "15s"
    async with opened(pooled_url) as database:
        await migrate(database, "hub", MIGRATIONS)
        first, second = Leadership(database, "test"), Leadership(database, "test")

        async def second_leads():
            await second.campaign()
            return second.leading

        await first.campaign()
        assert (first.leading, await second_leads()) == (True, False)
        await first.resign()
        await eventually(second_leads)
        await second.resign()


async def test_services_that_were_busy_leave_pgbouncers_connections_to_the_others(pooled_url):
    async with AsyncExitStack() as services:
        for _ in range(4):
            database = await services.enter_async_context(opened(pooled_url))
            async with AsyncExitStack() as burst:
                held = [await burst.enter_async_context(database.read()) for _ in range(12)]
                assert len({await each.scalar(text("SELECT pg_backend_pid()")) for each in held}) == 12


@pytest.mark.parametrize(
    ("query", "setting", "value"),
    [
        ("channel_binding=prefer&gssencmode=disable&sslsni=1&connect_timeout=10", "application_name", "lowtide-hub"),
        ("application_name=a+b%20c&client_encoding=auto&target_session_attrs=primary", "application_name", "a+b c"),
        ("fallback_application_name=mine&load_balance_hosts=random", "application_name", "mine"),
        ("options=-c%20search_path%3Dmine", "search_path", "mine"),
        ("search_path=mine", "search_path", "mine"),
    ],
)
async def test_parameters_are_honoured(postgres_url, query, setting, value):
    assert await ask(f"{postgres_url}?{query}", f"SHOW {setting}") == value


async def test_keepalives_reach_the_socket(postgres_url):
    url = f"{postgres_url}?keepalives=1&keepalives_idle=31&keepalives_interval=7&keepalives_count=4"
    async with opened(url) as database, database.read() as connection:
        line = (await connection.get_raw_connection()).driver_connection._transport.get_extra_info("socket")
        options = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)
        assert line.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert [line.getsockopt(socket.IPPROTO_TCP, option) for option in options] == [31, 7, 4]


@pytest.mark.parametrize(
    "parameter",
    [
        "channel_binding=require",
        "gssencmode=require",
        "require_auth=scram-sha-256",
        "connect_timeout=soon",
        "target_session_attrs=standby",
        "sslmode=very",
        "sslrootcert=/no/such/file",
        "conect_timeout=3",
        "port=1,2",
    ],
)
async def test_what_cannot_be_honoured_is_refused_by_name(postgres_url, parameter):
    with pytest.raises(Refusal, match=parameter.partition("=")[0]) as refusal:
        await ask(f"{postgres_url.replace('@', ':hunter2@')}?{parameter}", "SELECT 1")
    assert "hunter2" not in str(refusal.value)


async def test_hosts_that_are_down_or_silent_are_passed_over(postgres, postgres_url):
    with Relay(postgres.port) as silent:
        silent.silence()
        ports = (free_port(), silent.port, postgres.port)
        hosts = ",".join(f"{LOOPBACK}:{port}" for port in ports)
        name = postgres_url.rpartition("/")[2]
        in_query = f"host={','.join([LOOPBACK] * 3)}&port={','.join(map(str, ports))}&user=lowtide"
        urls = (f"postgresql://lowtide:a/b?c#d@{hosts}/{name}?", f"postgresql:///{name}?{in_query}&")
        answers = await asyncio.gather(*(ask(f"{url}connect_timeout=8", "SELECT current_database()") for url in urls))
    assert answers == [name, name]


@pytest.mark.parametrize(
    ("query", "limits"), [("", [3, 10]), ("connect_timeout=5", [5, 5]), ("connect_timeout=0", [None, None])]
)
async def test_the_last_host_is_given_longer_unless_the_url_sets_a_limit(monkeypatch, query, limits):
    given = []

    async def connect(_dsn, **options):
        given.append(options["timeout"])
        raise TimeoutError

    monkeypatch.setattr("asyncpg.connect", connect)
    with pytest.raises(Unavailable, match="no answer in time"):
        await ask(f"postgresql://{LOOPBACK}:{free_port()},{LOOPBACK}:{free_port()}/lowtide?{query}", "SELECT 1")
    assert given == limits


async def test_of_several_hosts_only_one_that_takes_writes_will_do(postgres, postgres_url):
    host = f"{LOOPBACK}:{postgres.port}"
    with pytest.raises(Unavailable, match="takes writes"):
        await ask(f"{postgres_url.replace(host, f'{host},{host}')}?default_transaction_read_only=on", "SELECT 1")
