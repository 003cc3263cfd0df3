import re
from datetime import timedelta

import pytest
from playwright.async_api import expect

from lowtide.messages.traffic import ServiceTraffic, TrafficPoint
from lowtide.service.passes import sign_in_link
from rigs.fleet import open_fleet
from rigs.receiver import open_receiver
from tests.cpu_scheduler.fakes import host_report
from tests.hub.conftest import TOKEN
from tests.hub.ensembles.simulation import body
from tests.hub.makers import NOON, after, cluster_body

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<img src=x onerror=alert(1)><b>" + "bold" * 30 + "</b>"


async def add_cluster(hub, **fields):
    await hub.add("clusters", **cluster_body(cpu=64, **fields))


async def add_waiting(hub, *ids, **fields):
    jobs = [{"job_id": each, "cpu": 1, "mem_gb": 1, "deadline_minutes": 600, **fields} for each in ids]
    (await hub.call("POST", "batches", {"appwrappers": jobs})).raise_for_status()


async def fill(tab):
    """Something for every page, with markup wherever a user may write it."""
    hub = tab.hub
    await add_cluster(hub, geolocation=MARKUP[:31])
    await hub.add_team("red", quota={"cpu": 9}, carbon_budget_g=5000)
    (await hub.submit("done", command=["echo", MARKUP], user=MARKUP[:31], project=MARKUP[:31])).raise_for_status()
    order, hub.now = await hub.order("done"), after(30)
    ran = {"started_at": NOON, "ended_at": hub.now, "logs": MARKUP, "message": MARKUP}
    await hub.report(order, "ended", outcome="failed", exit_code=3, **ran)
    await add_waiting(hub, "later")
    (await hub.call("POST", "ensembles", body())).raise_for_status()
    report = host_report("rack", NOON)
    vcpus = tuple(each.model_copy(update={"vm": MARKUP}) for each in report.vcpus)
    await hub.bus.publish(report.model_copy(update={"vcpus": vcpus, "warnings": (MARKUP,)}))
    point = {"weights": {100: 60, 50: 40}, "precision": 0.8, "balance": 0.1, "throttle": 0.5}
    history = [TrafficPoint(at=after(at), intensity=g, **point) for at, g in ((-30, 200), (-20, None), (-10, 300))]
    rules = {"policy": "credit-greedy", "target_precision": 0.8, "credit_min": -1, "credit_max": 1}
    served = {"requests": 7, "mean_precision": 0.9, "warnings": [MARKUP], "history": history}
    tab.services = (ServiceTraffic(name=MARKUP, **rules, **served),)


@pytest.mark.slow
async def test_the_link_that_up_prints_signs_in(browser):
    with open_fleet() as fleet:
        up = fleet.define_up().start().servers["up"][-1]
        another = fleet.run("dashboard").out.strip()
        assert fleet.token not in up.out + up.err + another
        for link in (re.search(r"Dashboard: (\S+)", up.out + up.err)[1], another):
            page = await browser.new_page()
            await page.goto(link)
            await expect(page.get_by_role("button", name="Sign out admin")).to_be_visible()
            await page.close()


async def test_a_link_signs_in_leaves_the_address_bar_and_its_session_ends(tab):
    await tab.page.goto(sign_in_link(tab.url, TOKEN, after(-16)))
    await tab.shows("not valid, or has expired")
    await tab.sign_in()
    assert tab.page.url == f"{tab.url}/#/"
    assert TOKEN not in await tab.page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    await tab.page.reload()
    await tab.shows("No cluster yet")
    tab.hub.now += timedelta(hours=12)
    await tab.shows("Your session has ended")


async def test_a_link_works_once_and_sign_out_ends_the_session_on_the_hub(tab):
    link = sign_in_link(tab.url, TOKEN, tab.hub.now)
    await tab.page.goto(link)
    await tab.shows("Fleet")
    session = await tab.page.evaluate("JSON.parse(localStorage['lowtide.session']).token")
    assert (await tab.hub.call("GET", "whoami", token=session)).status_code == 200
    await tab.button("Sign out admin").click()
    await expect(tab.page.get_by_label("Token")).to_be_visible()
    assert (await tab.hub.call("GET", "whoami", token=session)).status_code == 401
    await tab.page.goto(link)
    await tab.shows("A link works only once")


async def test_a_typed_token_is_not_kept_and_its_session_ends_when_it_is_revoked(tab):
    red = await tab.hub.add_team("red")
    await tab.page.goto(tab.url)
    await tab.page.get_by_label("Token").fill(red)
    await tab.button("Sign in").click()
    await tab.shows("Fleet")
    assert red not in await tab.page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    await tab.hub.call("DELETE", "teams/red/tokens")
    await tab.shows("Your session has ended")


async def test_signing_out_of_a_hub_that_is_away_says_that_the_session_lasts(tab):
    await tab.sign_in()
    await tab.stop_serving()
    await tab.button("Sign out admin").click()
    await tab.shows("the session lasts until it expires")
    assert await tab.page.evaluate("localStorage.length") == 0


async def test_a_team_sees_its_own_and_no_page_of_the_admin(tab):
    await add_cluster(tab.hub)
    red, _ = await tab.hub.add_team("red"), await tab.hub.add_team("blue")
    await add_waiting(tab.hub, "ours", team="red")
    await add_waiting(tab.hub, "theirs", team="blue")
    await tab.sign_in(red)
    pages = ["Fleet", "Jobs", "Ensembles", "Reports", "Teams", "Audit", "Submit"]
    await expect(tab.page.locator("nav a")).to_have_text(pages)
    for path, own, other in (("", "ours", "theirs"), ("jobs", "ours", "theirs"), ("teams", "red", "blue")):
        await tab.go(path, own)
        await expect(tab.main).not_to_contain_text(other)
    await tab.go("hosts", "Only the admin")
    await tab.button("Sign out red").click()
    await expect(tab.button("Sign in")).to_be_visible()
    assert await tab.page.evaluate("localStorage.length") == 0


async def test_each_teams_share_is_shown_beside_its_due_with_what_waits(tab):
    hub = tab.hub
    await add_cluster(hub)
    await hub.add_team("red", weight=3, quota={"cpu": 60, "gpus": {"a100": 2}})
    await hub.add_team("blue")
    (await hub.submit("running", team="red", cpu=16)).raise_for_status()
    await hub.order("running")
    await add_waiting(hub, "r1", "r2", team="red", cpu=20)
    await add_waiting(hub, "b1", team="blue", cpu=40)
    await tab.sign_in()
    await tab.go("teams", "CPUs in use16 of 60", "a100 GPUs in use0 of 2")
    await expect(tab.main.locator("tbody tr")).to_have_text(
        ["blue10%25%0%CPUs1 job: 40 CPUs · 1 GiB", "red325%75%0%CPUs2 jobs: 40 CPUs · 2 GiB"]
    )
    await tab.go("jobs/r1?team=red", "The team holds 25% (16 of the fleet's 64 CPUs)", "it is due 75%")


async def test_the_teams_page_shows_each_webhooks_last_result(tab):
    async with open_receiver() as receiver:
        receiver.status = 503
        await add_cluster(tab.hub)
        await tab.hub.add_team("red", webhooks=[{"url": f"{receiver.url}/a-token"}])
        await add_waiting(tab.hub, "ours", team="red")
        await tab.hub.call("DELETE", "appwrappers/ours")
        await tab.sign_in()
        await tab.go("teams", f"{receiver.url}/…", "Failed. It answered 503.")


async def test_each_empty_page_says_what_to_do_in_light_and_dark(tab):
    await tab.sign_in()
    for path, text in {
        "": "lowtide clusters add",
        "jobs": "No job yet",
        "traffic": "No routed service yet",
        "ensembles": "No ensemble yet",
        "hosts": "No host has reported",
        "jobs/%E0": "No such page",
        "reports": "No receipt yet",
        "teams": "No team yet",
        "constructor": "No such page",
    }.items():
        await tab.go(path, text)
    page, light, dark = tab.page.locator("body"), "rgb(243, 246, 246)", "rgb(11, 20, 23)"
    await expect(page).to_have_css("background-color", light)
    await tab.page.emulate_media(color_scheme="dark")
    await expect(page).to_have_css("background-color", dark)
    await tab.button("Light or dark").click()
    await tab.page.reload()
    await expect(page).to_have_css("background-color", light)


async def test_each_page_shows_its_data_as_text_and_fits_a_phone(tab):
    await fill(tab)
    await tab.page.set_viewport_size({"width": 390, "height": 800})
    await tab.sign_in()
    for path, texts in {
        "": ("Carbon avoided", "100 g/kWh", "later", "onerror"),
        "jobs": ("later", "Failed"),
        "jobs/done": ("Receipt", "6 g", "Exit code3", f"Output{MARKUP}", f"echo {MARKUP}", "submitted"),
        "traffic": (MARKUP, "60 / 40", "Ledger", "throttle", "Expected precision", "300 g/kWh"),
        "ensembles": ("workload-demand", "0 of 1"),
        "ensembles/e": ("Members", "Node-hours"),
        "hosts": ("pCPU 1", f"{MARKUP}/0"),
        "teams": ("0 of 9", "of 5 kg"),
        "submit": ("It would start",),
        f"jobs/{MARKUP[:31]}": ("onerror",),
    }.items():
        await tab.go(path, *texts)
        assert await tab.main.locator("img, b").count() == 0, path
        assert not re.search(r"NaN|undefined|\[object", await tab.main.inner_html()), path
        assert await tab.page.evaluate("document.documentElement.scrollWidth") <= 390, path
    await tab.go("traffic", "Grid")
    assert (await tab.main.locator("figure", has_text="Grid").locator(".curve").get_attribute("d")).count("M") == 2


async def test_unknown_carbon_is_not_drawn(tab):
    await add_cluster(tab.hub)
    tab.hub.engine.is_up = False
    await tab.sign_in()
    await tab.shows("Unknown", "carbon unknown", "does not answer")
    assert await tab.main.locator(".ground").count() == 0


async def test_a_receipt_says_when_part_of_its_carbon_was_unknown(tab):
    await add_cluster(tab.hub)
    tab.hub.engine.filled = ((0, 1),)
    await tab.hub.submit()
    await tab.hub.report(await tab.hub.order(), "ended", started_at=NOON, ended_at=after(5), outcome="succeeded")
    await tab.sign_in()
    await tab.go("jobs/a", "Receipt", "AvoidedNot known", "of GB is unknown, and was filled in")


async def test_jobs_are_paged_searched_and_filtered_and_an_update_keeps_focus_and_text(tab):
    await add_cluster(tab.hub)
    await add_waiting(tab.hub, *(f"job-{number}" for number in range(52)))
    await tab.sign_in()
    await tab.go("jobs", "job-51")
    links, search = tab.main.locator("tbody a"), tab.page.get_by_label("Search by id")
    await tab.button("Older").click()
    await expect(links).to_have_text(["job-1", "job-0"])
    await tab.button("Newer").click()
    await expect(links).to_have_count(50)
    await search.fill("b-5")
    await expect(links).to_have_text(["job-51", "job-50", "job-5"])
    await links.first.focus()
    await add_waiting(tab.hub, "job-500")
    await expect(links).to_have_count(4)
    await expect(links.nth(1)).to_be_focused()
    await expect(search).to_have_value("b-5")
    await tab.page.get_by_label("Phase", exact=True).select_option("Failed")
    await tab.shows("No job matches")
    await tab.page.reload()
    await expect(search).to_have_value("b-5")


async def test_by_keyboard_alone_one_signs_in_learns_why_a_job_waits_starts_it_and_cancels_it(tab):
    async def press(target):
        await expect(target).to_be_visible()
        for _ in range(40):
            if await target.evaluate("each => each === document.activeElement"):
                return await tab.page.keyboard.press("Enter")
            await tab.page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    await add_cluster(tab.hub)
    await add_waiting(tab.hub, "later")
    await tab.page.goto(tab.url)
    await expect(tab.page.get_by_label("Token")).to_be_focused()
    await tab.page.keyboard.type(f"{TOKEN}\n")
    await press(tab.main.locator("a.job"))
    await tab.shows("Why it waits", "It is clean then")
    await press(tab.button("Start now"))
    await tab.hub.order("later")
    tab.page.once("dialog", lambda dialog: dialog.accept())
    await press(tab.button("Cancel"))
    await tab.hub.record_once(lambda record: record["status"]["phase"] == "Cancelled", "later")


async def test_the_form_quotes_as_one_types_tells_of_a_refusal_and_submits(tab):
    await add_cluster(tab.hub)
    await tab.sign_in()
    await tab.go("submit", "on gb, for 1.5 g", "What a later deadline would save", "2d 16h")
    await tab.page.get_by_label("CPUs").fill("999")
    await tab.shows("It would be refused", "999")
    await tab.page.get_by_label("CPUs").fill("2")
    await tab.page.get_by_label("Deadline", exact=True).fill("1h30m")
    await tab.shows("12h")
    await expect(tab.page.get_by_label("Deadline", exact=True)).to_be_focused()
    await tab.page.get_by_label("Command").fill("echo\na b")
    await tab.page.get_by_label("Id", exact=True).fill("mine")
    await tab.button("Submit").click()
    await tab.shows("The job", "2 CPUs")
    assert (await tab.hub.get("appwrappers/mine"))["spec"]["command"] == ["echo", "a b"]


async def test_a_job_is_made_preemptible_in_the_form_and_its_page_says_so(tab):
    await add_cluster(tab.hub)
    await tab.sign_in()
    await tab.go("submit", "on gb")
    await tab.page.get_by_label("Command").fill("true")
    await tab.page.get_by_label("Priority").fill("-2")
    await tab.page.get_by_label("Preemptible").select_option("Yes")
    await tab.button("Submit").click()
    await tab.shows("The job", "Preemptible", "-2")
    [record] = (await tab.hub.get("appwrappers"))["appwrappers"]
    assert (record["spec"]["preemptible"], record["spec"]["priority"]) == (True, -2)


async def test_a_type_of_gpu_is_chosen_in_the_form_and_shown_on_the_job_and_the_fleet(tab):
    await add_cluster(tab.hub)
    await tab.hub.call("PATCH", "clusters/gb", {"gpus": {"a100": {"count": 2}, "t4": {"count": 4}}})
    await tab.sign_in()
    await tab.shows("a100", "0 of 2", "t4", "0 of 4")
    await tab.go("submit", "on gb")
    await tab.page.get_by_label("GPU type").fill("T4, h100")
    await tab.shows("It would be refused", "asks for no GPU")
    await tab.page.get_by_label("Command").fill("true")
    await tab.page.get_by_label("GPUs").fill("1")
    await tab.button("Submit").click()
    await tab.shows("The job", "t4 or h100")


async def test_the_form_takes_a_node_selector_and_tolerations(tab):
    await add_cluster(tab.hub)
    await tab.sign_in()
    await tab.go("submit", "on gb")
    await tab.page.get_by_label("Node selector").fill("disk")
    await tab.shows("Write each label as KEY=VALUE")
    await tab.page.get_by_label("Command").fill("true")
    await tab.page.get_by_label("Node selector").fill("disk=ssd, zone=a")
    await tab.page.get_by_label("Tolerations").fill("pool=batch:NoSchedule spot")
    await tab.button("Submit").click()
    await tab.shows("The job", "disk=ssd, zone=a", "pool=batch, spot")


async def test_without_the_hub_the_last_picture_stays_until_it_is_back(tab):
    await add_cluster(tab.hub)
    await tab.sign_in()
    await tab.shows("100 g/kWh")
    async with tab.page.expect_download() as download:
        await tab.button("Report as CSV").click()
    assert "assumed_saved_g" in (await (await download.value).path()).read_text()
    await tab.stop_serving()
    await tab.shows("The hub does not answer. What you see may be out of date.", "100 g/kWh")
    await tab.serve()
    await expect(tab.main).not_to_contain_text("does not answer")
