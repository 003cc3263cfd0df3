"""A job's page: its buttons, its deadline and its output."""

import re

import pytest
from playwright.async_api import expect

from lowtide.messages.runs import LOG_TAIL_BYTES, Logs, ReadLogs
from lowtide_hub.api.records import job_record
from tests.hub.dashboard.test_browser import MARKUP, add_waiting
from tests.hub.dashboard.test_shell import PHONE
from tests.hub.makers import NOON, after
from tests.hub.pausing.test_rules import suspended

pytestmark = pytest.mark.asyncio(loop_scope="module")

BELOW_THE_VIEW = "box => box.scrollHeight - box.scrollTop - box.clientHeight"


async def started(hub, job_id):
    (await hub.submit(job_id)).raise_for_status()
    order = await hub.order(job_id)
    await hub.report(order, "running", started_at=NOON)
    return order


async def ended(hub, job_id, logs):
    order = await started(hub, job_id)
    await hub.report(order, "ended", outcome="succeeded", started_at=NOON, ended_at=NOON, logs=logs)
    await hub.record_once(lambda record: record["status"]["phase"] == "Completed", job_id)


def lines(count):
    return "".join(f"line {number} of the output\n" for number in range(count))


async def test_a_cancelled_job_no_longer_waits_and_no_button_takes_the_place_of_another(admin, monkeypatch):
    monkeypatch.setattr(admin.hub.engine, "reason", "Waits until 2030-01-31T13:00:00Z to run on gb")
    await add_waiting(admin.hub, "dropped")
    await admin.go("jobs/dropped", "Why it waitsWaits until")
    places = {name: await admin.button(name).bounding_box() for name in ("Start now", "Cancel")}
    admin.page.once("dialog", lambda dialog: dialog.accept())
    await admin.button("Cancel").click()
    await admin.shows("Why it did not runCancelled while waiting", "The plan was to wait until")
    for words in ("Waits until", "Planned start", "Estimate"):
        await expect(admin.main).not_to_contain_text(words)

    assert await admin.button("Retry").bounding_box() == places["Start now"]
    await admin.button("Retry").click()
    await admin.button("Start now").click()
    await admin.shows("Why there and then")
    assert await admin.button("Cancel").bounding_box() == places["Cancel"]


async def test_a_team_changes_a_deadline_and_is_offered_start_now_only_if_it_may_use_it(admin):
    token, tab = await admin.hub.add_team("patient"), admin
    await add_waiting(tab.hub, "theirs", team="patient", runtime_minutes=30)
    await tab.sign_in(token)
    await expect(tab.button("Sign out patient")).to_be_visible()
    await tab.go("jobs/theirs", "It must end by 2030-01-31 22:00:00 UTC")
    await expect(tab.button("Start now")).to_have_count(0)
    for typed, answer in {
        "soon": "Deadline: is not a duration",
        "5m": "move it to 2030-01-31 12:30:00 UTC.",
        "3 Hours": "It must end by 2030-01-31 15:00:00 UTC",
    }.items():
        await tab.page.get_by_label("New deadline").fill(typed)
        await tab.page.keyboard.press("Enter")
        await tab.shows(answer)

    await tab.hub.call("PATCH", "teams/patient", {"allow_start_now": True})
    await tab.page.reload()
    await tab.button("Start now").click()
    await tab.shows("Why there and then")


async def test_a_suspended_job_is_marked_as_paused_and_can_be_started_now(admin):
    await add_waiting(admin.hub, "resting")
    status = job_record(suspended(), after(90)).model_dump(mode="json")["status"]
    record = await admin.hub.get("appwrappers/resting") | {"status": status}
    record["spec"]["dispatching_gates"][0]["status"] = "open"
    page = {"appwrappers": [record], "next": None}
    await admin.page.route(re.compile(r"/appwrappers/resting(\?|$)"), lambda route: route.fulfill(json=record))
    await admin.page.route(re.compile(r"/appwrappers\?"), lambda route: route.fulfill(json=page))
    for path in ("jobs", "jobs/resting"):
        await admin.go(path, "resting")
        await expect(admin.main.locator(".badge")).to_have_text(["Pending", "Paused"])
    await expect(admin.button("Start now")).to_be_visible()


async def test_a_planned_start_that_has_passed_is_now(admin):
    await add_waiting(admin.hub, "overdue")
    await admin.page.clock.set_fixed_time(after(61))
    await admin.go("jobs/overdue", "Planned startnow")
    await admin.go("jobs?search=overdue")
    await expect(admin.main.locator("tbody time")).to_have_text("now")


async def test_long_output_says_what_is_left_out_and_offers_all_of_it(admin):
    output = lines(8000)
    await ended(admin.hub, "talkative", output)
    await admin.go("jobs/talkative", f"of {len(output):,} characters are not shown")
    box = admin.main.locator("pre")
    assert (await box.text_content()).startswith("line ")
    assert await box.evaluate(BELOW_THE_VIEW) < 2
    async with admin.page.expect_download() as saving:
        await admin.button("Download").click()
    assert (await (await saving.value).path()).read_text() == output
    await admin.button("Show all").click()
    await expect(admin.button("Show all")).to_have_count(0)
    assert await box.text_content() == output
    await expect(admin.page.get_by_text("The hub keeps only")).to_have_count(0)

    await ended(admin.hub, "endless", "\x1b[31mx\x1b[0my\n" * (LOG_TAIL_BYTES // 10))
    await admin.go("jobs/endless", "The hub keeps only the last 1 MiB")


async def test_output_says_which_attempt_it_is_of_and_offers_the_earlier_ones(admin):
    hub = admin.hub
    failed = {"outcome": "failed", "exit_code": 3, "started_at": NOON, "ended_at": NOON}
    await hub.report(await started(hub, "twice"), "ended", logs="the first error", **failed)
    await hub.record_once(lambda record: record["status"]["phase"] == "Failed", "twice")
    await hub.call("POST", "appwrappers/twice/retry")
    await hub.call("POST", "appwrappers/twice/start-now")
    await hub.report(await hub.order("twice", 2), "ended", logs="", **failed)
    await hub.record_once(lambda record: record["status"]["phase"] == "Failed", "twice")
    await admin.go("jobs/twice", "This is attempt 2 of 2, on ", "There is none.")
    await admin.button("Earlier attempt").click()
    await admin.shows("This is attempt 1 of 2, on ", "the first error")
    async with admin.page.expect_download() as saving:
        await admin.button("Download").click()
    assert (await (await saving.value).path()).read_text() == "the first error"
    await admin.button("Later attempt").click()
    await admin.shows("This is attempt 2 of 2, on ", "There is none.")


async def test_a_job_that_waits_again_does_not_say_that_it_never_started(admin):
    hub = admin.hub
    await add_waiting(hub, "again")
    await hub.call("POST", "appwrappers/again/start-now")
    await hub.report(await hub.order("again"), "ended", outcome="failed", started_at=NOON, ended_at=NOON, logs="")
    await hub.record_once(lambda record: record["status"]["phase"] == "Failed", "again")
    await hub.call("POST", "appwrappers/again/retry")
    await admin.go("jobs/again", "Why it waits")
    assert "It has not started" not in await admin.main.text_content()
    await admin.shows("This is attempt 1 of 1, on ", "The next has not started.")


async def test_output_is_followed_until_the_reader_scrolls_up(admin):
    written = [200]

    async def read(_request):
        return Logs(text=lines(written[-1]))

    await admin.hub.bus.serve(ReadLogs, read, address="one")
    await started(admin.hub, "writing")
    await admin.go("jobs/writing", "line 199 ")
    box = admin.main.locator("pre")
    written.append(300)
    await admin.shows("line 299 ")
    assert await box.evaluate(BELOW_THE_VIEW) < 2
    await box.evaluate("box => box.scrollTop = 50")
    written.append(400)
    await admin.shows("line 399 ")
    assert await box.evaluate("box => box.scrollTop") == 50


async def test_colour_codes_become_colours_and_no_other_code_has_any_effect(admin):
    link = "\x1b]8;;javascript:alert(1)\x1b\\link\x1b]8;;\x07"
    codes = f"\x1b[1;31m{MARKUP}\x1b[0m \x1b[38;5;31mplain\x1b[m\r\n\x1b[2J{link}\n\x1b[32m10%\r100%\x1b[K\x1b[3"
    await ended(admin.hub, "colourful", codes)
    await admin.go("jobs/colourful", "100%")
    box = admin.main.locator("pre")
    assert await box.text_content() == f"{MARKUP} plain\nlink\n100%"
    await expect(box.locator("*")).to_have_text([MARKUP, "100%"])
    await expect(box.locator("span").first).to_have_css("color", "rgb(179, 54, 43)")


async def test_on_a_phone_no_table_hides_a_column_off_its_edge(admin):
    await ended(admin.hub, "a-long-name-" * 8 + "x", "")
    await admin.page.set_viewport_size(PHONE)
    for path, text in {"jobs?search=a-long": "Avoided", f"jobs/{'a-long-name-' * 8}x": "Receipt"}.items():
        await admin.go(path, text)
        hidden = await admin.main.locator(".scroll").evaluate_all("all => all.map(x => x.scrollWidth - x.clientWidth)")
        assert set(hidden) == {0}, path
