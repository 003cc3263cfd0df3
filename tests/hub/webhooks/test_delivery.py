"""The sender is stepped by hand, on a store that no hub is running on."""

import asyncio
import ssl
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import event

from lowtide.api.teams import TeamSpec
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_cli.backup.database import ServiceStore, back_up, restore
from lowtide_hub.jobs import lifecycle
from lowtide_hub.loops.webhooks import WebhookSender
from lowtide_hub.metrics import Metrics
from lowtide_hub.store import MIGRATIONS, catalog, job_writes, webhooks
from lowtide_hub.webhooks.model import Webhook
from rigs.certificates import write_with_authority
from rigs.receiver import open_receiver
from rigs.waiting import eventually
from tests.hub.conftest import Hub, on_postgresql, on_sqlite
from tests.hub.makers import NOON, after, cluster_body, job
from tests.hub.webhooks.conftest import SECRET, webhooks_of


class Bench:
    """As much of the hub as the sender needs, with one webhook."""

    def __init__(self, database):
        self.database, self.now, self.metrics = database, NOON, Metrics()

    def clock(self):
        return self.now

    async def set(self, *urls):
        async with self.database.write() as connection:
            await catalog.TEAMS.put(connection, TeamSpec(name="red"))
            kept = [Webhook(id="hook", team="red", url=url, events=None, secret=SECRET) for url in urls]
            await webhooks.replace_all(connection, "red", kept)

    async def end(self, *names):
        async with self.database.write() as connection:
            await end_jobs(connection, *names)

    async def send(self, **limits):
        return await WebhookSender(self, lambda: True, **limits).send_next("hook")

    async def record(self):
        async with self.database.read() as connection:
            return (await webhooks.records(connection, ["red"]))["red"][0]


async def end_jobs(connection, *names):
    waiting = [each.model_copy(update={"spec": replace(each.spec, team="red")}) for each in map(job, names)]
    await job_writes.add(connection, [lifecycle.submitted(each) for each in waiting])
    await job_writes.save(connection, [lifecycle.cancel(each, NOON) for each in waiting])


@pytest.fixture
async def bench(hub_settings):
    async with open_database(hub_settings, "hub") as database:
        await migrate(database, "hub", MIGRATIONS)
        yield Bench(database)


async def test_a_delivery_keeps_its_id_backs_off_for_a_day_and_is_then_given_up(bench, receiver):
    receiver.status, sender = 500, WebhookSender(bench, lambda: True)
    await bench.set(receiver.url)
    await bench.end("a")
    for wait in (*(2**n for n in range(1, 12)), *[3600] * 24):
        assert not (await sender.send_next("hook")).delivered
        bench.now += timedelta(seconds=wait - 1)
        assert await sender.send_next("hook") is None
        bench.now += timedelta(seconds=1)
    await sender.send_next("hook")

    assert bench.now - NOON > timedelta(days=1)
    assert len({(post.headers["webhook-id"], post.body) for post in receiver.posts}) == 1
    assert receiver.posts[-1].headers["webhook-timestamp"] == f"{bench.now.timestamp():.0f}"
    assert all(post.is_signed_with(SECRET) for post in receiver.posts)
    record = await bench.record()
    assert (record.pending, record.given_up, record.last_result.status_code) == (0, 1, 500)
    assert bench.metrics.registry.get_sample_value("lowtide_webhooks_given_up_total") == 1


@on_sqlite
async def test_only_a_2xx_in_time_counts_and_neither_a_redirect_nor_a_body_is_followed(bench, receiver):
    for number, (url, status, delivered, said) in enumerate(
        (
            (receiver.url, 307, False, "It answered 307. Redirects are not followed."),
            (receiver.url, 404, False, "It answered 404."),
            (receiver.url.replace("http", "https"), 200, False, "TLS failed. Check that it serves https on that port."),
            (f"{receiver.url}/endless", 200, True, "It answered 200."),
            (f"{receiver.url}/silent", 200, False, "No answer came within 0.05 s."),
        )
    ):
        receiver.status = status
        await bench.set(url)
        await bench.end(f"job-{number}")
        result = await bench.send(answer_seconds=0.05 if "silent" in url else 60)
        assert (result.delivered, result.message) == (delivered, said)
    assert "/elsewhere" not in [post.path for post in receiver.posts]


async def test_a_backlog_keeps_its_newest_and_goes_with_its_webhook(bench, receiver):
    await bench.set(f"{receiver.url}/silent")
    await bench.end(*"abcde")
    sending = asyncio.create_task(bench.send())
    await receiver.got(1)
    assert bench.database.engine.pool.checkedout() == 0
    sending.cancel()

    await bench.set(receiver.url)
    await bench.send(most_pending=2)
    await bench.send(most_pending=2)
    assert [post.payload["data"]["job_id"] for post in receiver.posts] == ["a", "a", "d"]
    assert ((record := await bench.record()).pending, record.given_up) == (1, 2)
    await bench.set()
    async with bench.database.read() as connection:
        assert await webhooks.backlog(connection) == 0


@on_sqlite
async def test_a_team_with_no_webhook_costs_no_statement_and_an_undone_change_no_delivery(bench, receiver):
    said = []
    event.listen(bench.database.engine.sync_engine, "before_cursor_execute", lambda *call: said.append(call[2]))
    await bench.end("a")
    assert [each for each in said if "webhook" in each and "jobs" not in each] == []

    await bench.set(receiver.url)
    async with bench.database.write() as connection:
        await end_jobs(connection, "b")
        assert await webhooks.backlog(connection) == 1
        await connection.rollback()
    assert await bench.send() is None


async def test_a_delivery_outlasts_its_hub_and_comes_back_with_a_backup(hub_settings, receiver, tmp_path):
    async with open_database(hub_settings, "hub") as database:
        await migrate(database, "hub", MIGRATIONS)
        await Bench(database).set(receiver.url)
        await Bench(database).end("a")
    stores, file = [ServiceStore("hub", MIGRATIONS)], tmp_path / "backup.zip"
    await back_up(hub_settings, stores, file, NOON)
    elsewhere = hub_settings.model_copy(update={"data_dir": tmp_path / "new", "database_url": None})
    await restore(elsewhere, stores, file, replace=False)
    async with Hub(elsewhere).started():
        assert (await receiver.got(1))[0].is_signed_with(SECRET)


@on_sqlite
async def test_over_tls_only_a_receiver_that_a_trusted_authority_vouches_for_is_sent_to(bench, tmp_path, monkeypatch):
    identity, tls = (tmp_path / "tls.crt", tmp_path / "tls.key"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    write_with_authority(*identity, tmp_path / "other.crt")
    write_with_authority(*identity, tmp_path / "ca.crt")
    tls.load_cert_chain(*identity)

    async def sent(url, trusting):
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / trusting))
        await bench.set(url)
        bench.now += timedelta(hours=1)
        return (await bench.send()).message

    async with open_receiver(tls) as secure:
        await bench.set(secure.url)
        await bench.end("a")
        assert "certificate was refused" in await sent(secure.url, "other.crt")
        assert "SSL_CERT_FILE" in await sent(secure.url, "missing.crt")
        assert not secure.posts
        assert await sent(secure.url, "ca.crt") == "It answered 204."
    assert [post.is_signed_with(SECRET) for post in secure.posts] == [True]


@on_postgresql
async def test_two_hubs_deliver_each_event_once_and_one_takes_over_what_the_other_left(hub_settings, receiver):
    first, is_up, should_stop = Hub(hub_settings), asyncio.Event(), asyncio.Event()

    async def lead():
        async with first.started():
            is_up.set()
            await should_stop.wait()

    async def end(hub, name):
        (await hub.submit_as(token, name, not_before=after(600).isoformat())).raise_for_status()
        (await hub.call("DELETE", f"appwrappers/{name}", token=token)).raise_for_status()

    async def last_status_is(status):
        return ((await webhooks_of(second))[0]["last_result"] or {}).get("status_code") == status

    async with asyncio.TaskGroup() as tasks:
        leader = tasks.create_task(lead())
        await is_up.wait()
        await first.add("clusters", **cluster_body("gb"))
        token = await first.add_team(webhooks=[{"url": receiver.url}])
        async with Hub(hub_settings).started() as second:
            await end(first, "a")
            await end(second, "b")
            await receiver.got(2)
            receiver.status = 500
            await end(second, "c")
            await eventually(lambda: last_status_is(500))
            should_stop.set()
            await leader
            receiver.status, second.now = 204, after(1)
            await end(second, "d")
            posts = await receiver.got(5)

    assert [post.payload["data"]["job_id"] for post in posts] == list("abccd")
    assert len({post.headers["webhook-id"] for post in posts}) == 4
