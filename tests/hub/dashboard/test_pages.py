"""Fleet, Traffic, Hosts, Ensembles and the report say what happened, and hide none of it."""

import re
from dataclasses import replace

import pytest
from playwright.async_api import expect

from lowtide.api.ensembles import Phase
from lowtide.messages.hosts import Move, VcpuPin
from lowtide.messages.traffic import ReadTraffic, ServiceTraffic, TrafficPoint, TrafficRead
from lowtide.store.database import open_database
from lowtide_hub.store import ensembles
from tests.cpu_scheduler.fakes import host_report
from tests.hub.costs.priced import ran
from tests.hub.dashboard.test_browser import add_cluster
from tests.hub.ensembles.simulation import Simulation, body, group, member
from tests.hub.makers import NOON, after, ended
from tests.hub.reports.books import billed, started, store
from tests.hub.test_ensembles import EAGER, end, once, start, tasks

pytestmark = pytest.mark.asyncio(loop_scope="module")


def tile(tab, label):
    return tab.main.locator(".tiles > div", has=tab.page.locator("dt", has_text=re.compile(f"^{label}$")))


async def test_fleet_counts_failed_jobs_and_money(admin):
    token = await admin.hub.add_team("counted")
    failed = billed(ended(started("failed", "gb"), after(5), "failed"), team="counted")
    priced = ran("cheap", "dear", name="priced")
    await store(admin.hub, [failed, priced.model_copy(update={"spec": replace(priced.spec, team="counted")})])
    await admin.sign_in(token)
    await expect(admin.button("Sign out counted")).to_be_visible()
    await expect(tile(admin, "Cost")).to_have_text(
        "Cost0.320.16 less than the baseline; 1 job of unknown cost left out"
    )
    await tile(admin, "Failed").get_by_role("link", name="1").click()
    await expect(admin.main.locator("tbody a")).to_have_text(["failed"])


async def test_ended_jobs_never_crowd_a_planned_one_out_of_the_fleets_picture(admin):
    await store(admin.hub, [billed(ended(started(f"crowd-{n}", "de"), after(90))) for n in range(5)])
    (await admin.hub.submit("next", deadline_minutes=600, affinity_clusters=["de"])).raise_for_status()
    await admin.go("?span=180")
    await expect(admin.main.locator("a.job.planned[data-key='admin/next']")).to_be_visible()
    await admin.hub.call("DELETE", "appwrappers/next")


async def test_a_receipt_checks_by_hand_and_each_column_has_one_unit(admin):
    runs = {"unit-short": 1.44 / 60, "unit-long": 125.25}
    done = [ended(started(name, "de", project=name), after(minutes)) for name, minutes in runs.items()]
    await store(admin.hub, [billed(each, team="units") for each in done])
    await admin.go("jobs/unit-short?team=units", "1.44s57.23508.01 mg")
    await admin.go("jobs/unit-long?team=units", "2h 5m 15s")
    await admin.go("jobs?search=unit-", "0.00801 g", "41.8 g")

    report = await admin.hub.call("GET", "report?format=html&by=project&team=units")
    page = await admin.page.context.new_page()
    await page.set_content(report.raise_for_status().text)
    rows = page.locator("tbody").first
    await expect(rows.locator("td:nth-child(3)")).to_have_text(["0.1194", "0.00002288"])
    await expect(rows.locator("td:nth-child(4)")).to_have_text(["41.8 g", "0.00801 g"])
    await expect(page.locator("body")).to_contain_text("to 2030-01-31 12:00:00 UTC")


async def test_times_are_in_utc_and_say_so_in_any_zone_even_in_the_hubs_sentences(admin):
    session = await admin.page.context.new_cdp_session(admin.page)
    await session.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    (await admin.hub.submit("timed", deadline_minutes=600)).raise_for_status()
    await admin.go("jobs/timed", "2030-01-31 12:00:00 UTCsubmitted", "at 2030-01-31 13:00:00 UTC")
    assert not re.search(r"\dT\d", await admin.main.inner_text())
    await admin.go("?span=180", "UTC")
    await expect(admin.main.locator(".axis")).to_contain_text("14:00")


async def test_a_cancelled_ensemble_shows_how_little_of_it_ran(admin):
    hub = admin.hub
    await start(hub, EAGER, name="cut", members=[member(max_size=2)], jobs=[group(count=60)])
    await once(hub, name="cut", running=2)
    await hub.call("POST", "ensembles/cut/pause")
    await end(hub, (await tasks(hub, "cut"))[0])
    await once(hub, name="cut", succeeded=1)
    await hub.call("DELETE", "ensembles/cut")
    for path, title in (("ensembles", "Algorithm"), ("ensembles/cut", "Members")):
        await admin.go(path, title, "Cancelled", "Finished1 of 60", "58 never started")
        await expect(admin.main.locator("progress[max='60']").first).to_have_attribute("value", "1")


async def test_an_unfinished_ensemble_stays_listed_and_its_page_has_its_team_clusters_deadline_and_cost(admin):
    hub = admin.hub
    await hub.add_team("sweepers")
    members = [member(price_per_node_hour=2), member("far", cluster="de")]
    await start(hub, name="old", team="sweepers", members=members, deadline_minutes=600)
    over = Simulation(body()).ensemble.model_copy(
        update={"team": "sweepers", "phase": Phase.CANCELLED, "ended_at": NOON}
    )
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        for number in range(51):
            spec = over.spec.model_copy(update={"name": f"new-{number}"})
            await ensembles.save(connection, over.model_copy(update={"spec": spec}), [], None)
    await admin.go("ensembles?team=sweepers", "new-50")
    names = admin.main.locator("tbody a")
    await expect(names.first).to_have_text("old")
    await admin.button("Older").click()
    await expect(names).to_have_text(["new-0"])
    await admin.go("ensembles/old?team=sweepers", "Teamsweepers", "Clustersgb, de", "Deadline2030-01-31 22:00:00 UTC")
    await expect(tile(admin, "Cost")).to_contain_text("0.00for its node-hours, without 1 member")


async def test_traffic_asks_for_its_period_and_leaves_downtime_bare(admin):
    reading = {"weights": {100: 60, 50: 40}, "precision": 0.8, "balance": 0.1, "throttle": 0.5, "intensity": 200}
    history = [TrafficPoint(at=after(at), until=after(at + 1), **reading) for at in (-9, -5)]
    rules = {"name": "a/b", "policy": "credit-greedy", "target_precision": 0.8, "credit_min": -1, "credit_max": 1}

    async def read(request):
        served = {"requests": 7, "mean_precision": 0.9, "counted_since": request.since}
        return TrafficRead(services=[ServiceTraffic(**rules, **served, warnings=(), history=history)])

    await admin.hub.bus.serve(ReadTraffic, read)
    await admin.go("traffic", "No schedule has been made since 2030-01-31 11:55:00 UTC")
    await admin.page.get_by_label("Time shown").select_option("Past 10 minutes")
    await admin.shows("7 requests served since 2030-01-31 11:50:00 UTC")
    await expect(admin.main.locator("figcaption strong")).to_have_text(["–"] * 5)  # noqa: RUF001
    paths = await admin.main.locator(".chart path").evaluate_all("all => all.map(each => each.getAttribute('d'))")
    assert [each.count("M") for each in paths] == [2] * 6


async def test_a_dry_run_shows_each_vcpus_whole_name_and_its_proposed_pin_on_a_phone(admin):
    vms = [f"prod-postgres-primary-in-the-second-hall-0{number}" for number in (1, 2)]
    seen = {
        "vcpus": (VcpuPin(vm=vms[0], index=3, load=0.5, pcpu=0), VcpuPin(vm=vms[1], index=1, load=0.25, pcpu=None)),
        "proposed": (Move(at=NOON, vm=vms[1], index=1, was=None, pcpu=1),),
        "simulated": True,
    }
    await admin.hub.bus.publish(host_report("rack", NOON).model_copy(update=seen))
    await admin.page.set_viewport_size({"width": 390, "height": 800})
    await admin.go("hosts", "Simulated", f"{vms[0]}/350%", f"{vms[1]}/125%", f"{vms[1]}/1not pinnedpCPU 1")
    await expect(admin.main).not_to_contain_text("idle core")
    cut = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert await admin.main.locator(".pin, .pin > *").evaluate_all(cut) == 0


async def test_fleet_says_which_maintenance_is_under_way_and_why(tab):
    await add_cluster(tab.hub)
    for minute, reason in ((1, "Kernel upgrade"), (600, "Power work")):
        window = {"start": after(minute).isoformat(), "end": after(minute + 60).isoformat(), "reason": reason}
        (await tab.hub.call("POST", "clusters/gb/maintenance", window)).raise_for_status()
    tab.hub.now = after(2)
    await tab.sign_in()
    await tab.shows("In maintenance until 2030-01-31 13:01:00 UTC", "Kernel upgrade", "Maintenance from", "Power work")
