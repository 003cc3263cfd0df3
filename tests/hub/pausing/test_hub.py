"""A paused job, as a real hub shows and guards it."""

from lowtide.figures import stamp
from lowtide.store.database import open_database
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.store import job_writes
from tests.hub.conftest import on_sqlite
from tests.hub.makers import after, cluster_body
from tests.hub.pausing.test_rules import GRACE, paused, reviewed, started, suspended


async def store(hub, job, minute):
    hub.now = after(minute)
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        await job_writes.add(connection, [Change(job)])


@on_sqlite
async def test_a_step_s_end_counts_the_pause_that_it_is_in(hub):
    await store(hub, own := suspended(), 90)

    [step] = (await hub.get(f"appwrappers/{own.name}/pipeline"))["steps"]

    assert step["end"] == stamp(after(300) + GRACE)


def test_a_job_s_end_counts_its_pauses_from_when_they_are_planned():
    stages = {30: reviewed(started(), 30), 60: reviewed(started()), 90: paused()}

    assert {job.planned_end(after(minute)) for minute, job in stages.items()} == {after(300) + GRACE}
    assert started().planned_end(after(30)) == after(180)


@on_sqlite
async def test_a_cluster_that_holds_a_checkpoint_is_removed_only_once_its_job_is_gone(hub):
    await hub.add("clusters", **cluster_body("de"))
    await store(hub, paused(), 90)

    refusal = await hub.call("DELETE", "clusters/gb")

    assert (refusal.status_code, "Job 'a' has its checkpoint on 'gb'" in refusal.text) == (409, True)
    assert (await hub.call("DELETE", "clusters/de")).is_success
    (await hub.call("DELETE", "appwrappers/a")).raise_for_status()
    assert (await hub.call("DELETE", "clusters/gb")).is_success


@on_sqlite
async def test_a_cluster_that_holds_a_checkpoint_can_be_removed_by_force(hub):
    await store(hub, paused(), 90)

    assert (await hub.call("DELETE", "clusters/gb?force=true")).is_success


@on_sqlite
async def test_a_cordoned_cluster_lists_the_jobs_whose_checkpoints_it_holds_but_not_to_other_teams(hub):
    await hub.add("clusters", **cluster_body("de", cordoned=True))
    await store(hub, paused(), 90)
    assert (await hub.get("clusters/gb"))["stranded"] == []

    record = (await hub.call("PATCH", "clusters/gb", {"cordoned": True})).json()

    assert (record["runs"], record["stranded"]) == (0, [{"job_id": "a", "team": "admin"}])
    assert (await hub.get("clusters/de"))["stranded"] == []
    assert (await hub.call("GET", "clusters/gb", token=await hub.add_team())).json()["stranded"] == []
    (await hub.call("DELETE", "appwrappers/a")).raise_for_status()
    assert (await hub.get("clusters/gb"))["stranded"] == []
