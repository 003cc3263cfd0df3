import random

import pytest

from lowtide.api.teams import TeamSpec
from lowtide.errors import Refusal, Unavailable, from_problem
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import read_request
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from tests.hub.conftest import Hub, on_sqlite, refused
from tests.hub.makers import NOON, after, cluster, cluster_body, fleet_of
from tests.hub.test_adopted import adopt

LATER = {"cpu": 1, "mem_gb": 1, "not_before": after(600).isoformat()}


@pytest.fixture
async def small_hub(hub_settings):
    async with Hub(hub_settings.model_copy(update={"max_waiting_jobs": 2})).started() as hub:
        await hub.add("clusters", **cluster_body("gb"))
        yield hub


async def test_past_the_most_waiting_jobs_only_a_repeat_is_answered_until_one_has_left(small_hub):
    hub, token = small_hub, await small_hub.add_team()
    await hub.submit_as(token, "a", **LATER)
    batch = await hub.call("POST", "batches", {"appwrappers": [LATER | {"job_id": name} for name in "bcb"]})
    assert [each["status"] for each in batch.json()["results"]] == [201, 429, 200]

    full = await hub.submit_as(token, "c", **LATER)
    assert (full.status_code, full.headers["retry-after"]) == (429, "30")
    assert "at most 2 waiting jobs" in full.json()["detail"]
    assert isinstance(from_problem(429, full.json()), Unavailable)
    assert (await hub.submit_as(token, "a", **LATER)).status_code == 200

    await hub.call("DELETE", "appwrappers/b")
    assert (await hub.submit_as(token, "c", **LATER)).status_code == 201


@on_sqlite
async def test_a_full_queue_still_takes_an_adopted_job(small_hub):
    await small_hub.add_team()
    assert [(await small_hub.submit(name, **LATER)).status_code for name in "abc"] == [201, 201, 429]
    assert (await adopt(small_hub, "exists")).status_code == 201


@on_sqlite
async def test_a_budget_is_checked_on_carbon_at_most_a_second_old_and_on_every_zone(hub):
    token = await hub.add_team(carbon_budget_g=100)
    assert (await hub.submit_as(token, "a", **LATER)).status_code == 201

    hub.engine.intensity, hub.now = 10_000, after(1 / 60)
    assert refused(await hub.submit_as(token, "b", **LATER)) == [("budget", "carbon_budget_g")]

    hub.engine.intensity = 1
    await hub.add("clusters", **cluster_body("de"))
    assert (await hub.submit_as(token, "b", **LATER, runtime_minutes=6000)).status_code == 201


def test_jobs_that_share_the_search_for_clusters_are_admitted_as_they_would_be_alone():
    fleet = fleet_of(
        cluster("gb", cpu=4),
        cluster("de", cpu=16, gpu=1),
        cluster("pl", cordoned=True),
        cluster("fr", executor="local"),
    )
    catalog, rng, known = Catalog(fleet), random.Random(1), {}
    choices = {
        "cpu": (1, 6),
        "gpu": (0, 1),
        "image": (None, "python"),
        "cluster_size": (1, 3),
        "affinity_clusters": ((), ("gb", "pl")),
        "home_cluster": (None, "gb"),
        "runtime_minutes": range(1, 100),
    }

    def outcome(request, team, known_places):
        carbon = {"GB": 200, "DE": 300, "PL": 10, "FR": 50}
        try:
            return Pipeline().admit(
                Submission(request, "a", catalog, NOON, team, intensity=carbon, known_places=known_places)
            )
        except Refusal as refusal:
            return refusal.faults

    for _ in range(500):
        request = read_request({"mem_gb": 1} | {name: rng.choice(each) for name, each in choices.items()}).request
        team = rng.choice((None, TeamSpec(name="red")))
        assert outcome(request, team, known) == outcome(request, team, None)
    assert len(known) <= 128
