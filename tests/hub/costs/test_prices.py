"""A cluster's prices through the API, from a quote to a settled receipt."""

from datetime import timedelta

import pytest

from lowtide.messages.prices import MeanPrice, PricesRead, ReadPrices
from lowtide.store.database import open_database
from lowtide_decision_engine.prices.files import PriceFiles
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.actions.receipts import GIVE_UP_AFTER
from lowtide_hub.store import carbon_days, jobs
from rigs.waiting import eventually
from tests.hub.conftest import on_sqlite, refused
from tests.hub.costs.priced import CHEAP, DEAR, OWNED
from tests.hub.makers import NOON, after, cluster_body
from tests.hub.reports.test_closing import close, files_of, verified
from tests.hub.test_adopted import adopt, run_to_its_end
from tests.hub.test_ensembles import EAGER, end, group, once, start, tasks

pytestmark = on_sqlite


async def set_prices(hub, prices):
    return (await hub.call("PATCH", "clusters/gb", {"prices": prices})).raise_for_status().json()["prices"]


async def finish(hub, order):
    await hub.report(order, "ended", started_at=NOON, ended_at=after(60), outcome="succeeded")
    return (await hub.record_once(lambda record: record["receipt"]))["receipt"]


async def test_prices_are_replaced_merged_and_removed(hub):
    put = await hub.call("PUT", "clusters/gb", cluster_body("gb", prices=DEAR))
    assert put.json()["prices"].items() >= DEAR.items()
    assert (await set_prices(hub, {"cpu_hour": 1})).items() >= (DEAR | {"cpu_hour": 1}).items()
    assert (await hub.call("PUT", "clusters/gb", await hub.get("clusters/gb"))).json()["prices"]["cpu_hour"] == 1
    assert await set_prices(hub, None) is None


async def test_bad_prices_are_refused_by_name(hub):
    for fields, named in (
        ({"prices": {"cpu_hour": -1}}, "cpu_hour"),
        ({"prices": {"egress_gb": True}}, "egress_gb"),
        ({"prices": {"cpu_hours": 1}}, "cpu_hours"),
        ({"prices": OWNED | {"cpu_hour": 1}}, "Give one kind"),
        ({"prices": OWNED, "geolocation": None, "carbon_intensity": 1}, "needs a geolocation"),
    ):
        reply = await hub.call("POST", "clusters", cluster_body("de", **fields))
        assert refused(reply)
        assert named in reply.text


async def test_a_run_keeps_the_prices_of_its_gate(hub):
    await set_prices(hub, DEAR)
    quote = (await hub.call("POST", "quote", {"cpu": 4, "mem_gb": 8, "runtime_minutes": 30})).json()
    assert (quote["estimated_cost"], quote["baseline_cost"]) == (0.12, 0.12)
    await hub.submit()
    order = await hub.order()
    await set_prices(hub, CHEAP)
    receipt = await finish(hub, order)
    assert (receipt["cost"], receipt["baseline_cost"]) == (0.24, 0.24)


async def test_an_adopted_job_pays_for_what_its_pods_asked_for(hub):
    await set_prices(hub, DEAR)
    await hub.add_team()
    await adopt(hub, "a", cpu=2)
    receipt = (await run_to_its_end(hub, "a"))["receipt"]
    assert (receipt["cost"], receipt["baseline_cost"]) == (0.0525, 0.0525)


async def test_an_ensembles_task_pays_for_what_it_asked_for(hub):
    await set_prices(hub, {"cpu_hour": 2, "mem_gb_hour": 0})
    await start(hub, EAGER, jobs=[group(count=1)])
    await once(hub, running=1)
    hub.now = after(60)
    await end(hub, *await tasks(hub))
    record = await hub.record_once(lambda record: record["receipt"], *await tasks(hub))
    assert record["receipt"]["cost"] == 2 * record["spec"]["total"]["cpu"] > 0


async def test_electricity_is_settled_until_its_price_is_actual(hub):
    await set_prices(hub, OWNED)
    await hub.submit()
    receipt = await finish(hub, await hub.order())
    assert (receipt["basis"], receipt["cost"]) == ("actual", None)

    async def read(request):
        return PricesRead(prices=[said] * len(request.spans), digests=[[str(said)] * 24] * len(request.days))

    said = MeanPrice(per_mwh=100, is_actual=False)
    await hub.bus.serve(ReadPrices, read)
    for basis, cost in (("forecast", 0.012), ("actual", -0.006)):
        hub.now += timedelta(hours=7)
        record = await hub.record_once(lambda record, basis=basis: record["receipt"]["cost_basis"] == basis)
        assert record["receipt"]["cost"] == cost
        said = MeanPrice(per_mwh=-50, is_actual=True)
    events = (await hub.get("appwrappers/a/events"))["events"]
    assert [x["message"].rpartition("g. ")[2] for x in events if "settled" in x["type"]] == ["It cost -0.006."]


async def test_a_price_that_never_comes_is_given_up_on(hub):
    await set_prices(hub, OWNED)
    await hub.submit()
    await finish(hub, await hub.order())
    async with open_database(hub.settings, "hub") as database:

        async def is_settled():
            async with database.read() as connection:
                return not await jobs.unsettled(connection, NOON, 1)

        assert not await is_settled()
        hub.now += GIVE_UP_AFTER + timedelta(days=1)
        await eventually(is_settled)


async def test_a_price_that_is_late_and_then_corrected_adjusts_the_month_after_a_close(hub, tmp_path):
    async def publish(per_mwh, cost):
        path.write_text(f"datetime,GB\n{NOON:%FT%TZ},{per_mwh}\n{after(60):%FT%TZ},1\n")
        await files.reload()
        hub.now += timedelta(hours=7)
        await hub.record_once(lambda record: record["receipt"]["cost"] == cost)

    async def is_checked():
        async with open_database(hub.settings, "hub") as database, database.read() as connection:
            return not await carbon_days.unchecked(connection, 1)

    (path := tmp_path / "prices.csv").write_text(f"datetime,GB\n{after(-120):%FT%TZ},1\n{after(-60):%FT%TZ},1\n")
    files = PriceFiles(EngineSettings(prices=(path,)), NOON.date(), lambda zone: None)
    await hub.bus.serve(ReadPrices, files.read)
    await set_prices(hub, OWNED)
    await hub.submit()
    await finish(hub, await hub.order())
    hub.now += timedelta(days=1)
    await close(hub)
    issued = await files_of(hub, "2030-01")
    assert "cost" not in verified(issued[0])

    for per_mwh, cost in ((1000, 0.12), (-50, -0.006)):
        await publish(per_mwh, cost)
        await eventually(is_checked)
        february = verified((await files_of(hub, "2030-02"))[0])
        assert (february["cost"], february["jobs_without_cost"], february["jobs"]) == (pytest.approx(cost), -1, 0)
        assert (await hub.get("report"))["total"]["cost"] == cost
    assert await files_of(hub, "2030-01") == issued
    assert "again on revised values" in (await hub.get("appwrappers/a/events"))["events"][-1]["message"]
