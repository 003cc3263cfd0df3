"""Which events a team's webhooks are sent, and what they hold."""

from lowtide.figures import stamp
from rigs.waiting import eventually
from tests.hub.conftest import on_sqlite
from tests.hub.makers import NOON, after
from tests.hub.webhooks.conftest import SECRET, change, webhooks_of


async def all_sent(hub, receiver):
    async def is_drained():
        return not any(each["pending"] for each in await webhooks_of(hub))

    await eventually(is_drained)
    return receiver.posts


async def test_a_team_hears_of_its_own_jobs_and_of_nothing_that_they_run_or_print(hub, receiver):
    wanted = [
        {"url": f"{receiver.url}/all", "secret": SECRET},
        {"url": f"{receiver.url}/few", "events": ["job.failed"]},
    ]
    tokens = {"theirs": await hub.add_team("blue"), "a": await hub.add_team(webhooks=wanted)}
    for name, token in tokens.items():
        fields = {"command": ["private"], "env": {"KEY": "private"}, "retries": 0}
        (await hub.submit_as(token, name, **fields)).raise_for_status()
        await hub.report(order := await hub.order(name), "running", started_at=NOON)
        await hub.record_once(lambda record: record["status"]["phase"] == "Running", name)
        await hub.report(order, "ended", outcome="failed", exit_code=3, message="private", logs="private")
        await hub.record_once(lambda record: record["status"]["phase"] == "Failed", name)

    posts = await all_sent(hub, receiver)
    assert [post.payload["type"] for post in posts if post.path == "/few"] == ["job.failed"]
    started, ended, failed = (post for post in posts if post.path == "/all")
    assert [post.payload["type"] for post in (started, ended)] == ["job.started", "job.ended"]
    assert failed.payload == {
        "type": "job.failed",
        "timestamp": stamp(NOON),
        "data": {"team": "red", "job_id": "a", "ensemble": None, "phase": "Failed", "cluster": "gb", "attempt": 1}
        | {"deadline": None, "started_at": stamp(NOON), "ended_at": stamp(NOON), "outcome": "failed"}
        | {"exit_code": 3, "late": False, "reason": None},
    }
    assert all(post.is_signed_with(SECRET) for post in (started, ended, failed))
    assert len({post.headers["webhook-id"] for post in posts}) == 4


async def test_a_budget_is_nearly_spent_once_a_month_and_again_after_it_is_raised(hub, receiver):
    async def plan(name):
        """It counts for the 12 g of the engine's plan."""
        (await hub.submit_as(token, name, cpu=1, runtime_minutes=1, deadline_minutes=90_000)).raise_for_status()
        await hub.record_once(lambda record: record["spec"]["target_cluster"], name)
        return await warnings()

    async def warnings():
        found = (post.payload["data"] for post in await all_sent(hub, receiver))
        return [(each["month"], each["carbon_budget_g"], each["estimates_g"]) for each in found]

    hub.engine.start = after(80_000)
    token = await hub.add_team(carbon_budget_g=29, webhooks=[{"url": receiver.url, "events": ["budget.nearly-spent"]}])
    assert await plan("a") == []
    assert await plan("b") == (sent := [("2030-01", 29, 24)])
    await change(hub, carbon_budget_g=28)
    assert await plan("c") == sent
    await change(hub, carbon_budget_g=55)
    assert await warnings() == sent
    assert await plan("d") == (sent := [*sent, ("2030-01", 55, 48)])
    hub.now = after(24 * 60)
    assert await plan("e") == [*sent, ("2030-02", 55, 60)]


@on_sqlite
async def test_a_receiver_that_never_answers_delays_no_gate_and_no_other_receiver(hub, receiver):
    token = await hub.add_team(webhooks=[{"url": f"{receiver.url}/silent"}, {"url": f"{receiver.url}/quick"}])
    for number, name in enumerate("ab"):
        await hub.submit_as(token, name)
        await hub.report(await hub.order(name), "running", started_at=NOON)
        await receiver.got(2 + number)
    assert sorted(post.path for post in receiver.posts) == ["/quick", "/quick", "/silent"]
    silent, _ = await webhooks_of(hub)
    assert (silent["pending"], silent["last_result"]) == (2, None)


@on_sqlite
async def test_a_step_that_is_submitted_after_a_cancelled_job_is_heard_to_end(hub, receiver):
    token = await hub.add_team(webhooks=[{"url": receiver.url, "events": ["job.ended"]}])
    await hub.submit_as(token, "a", not_before=after(600).isoformat())
    await hub.call("DELETE", "appwrappers/a", token=token)
    (await hub.submit_as(token, "b", after=["a"])).raise_for_status()
    assert [post.payload["data"]["job_id"] for post in await all_sent(hub, receiver)] == ["a", "b"]
