"""The form that submits a job, and its quote."""

import pytest
from playwright.async_api import expect

from lowtide.durations import parse_duration
from tests.hub.dashboard.test_browser import add_waiting
from tests.hub.dashboard.test_shell import PHONE, holding
from tests.hub.makers import after

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def fill(tab, **values):
    for name, value in values.items():
        await tab.main.locator(f"[name={name}]").fill(value)


async def changing_quotes(tab, change):
    """The hub's quotes reach the page with what `change` gives for each request."""

    async def changed(route):
        quote = (await tab.hub.call("POST", "quote", route.request.post_data_json)).json()
        await route.fulfill(json=quote | change(route.request.post_data_json))

    await tab.page.route("**/hub/quote*", changed)


def notices(tab):
    return tab.main.locator(".notices")


async def test_an_untouched_form_submits_nothing(admin):
    before = await admin.hub.get("stats")
    await admin.go("submit", "Give it a command to submit it")
    await admin.button("Submit").click()
    await expect(notices(admin)).to_contain_text("Command: is empty, so nothing would run")
    await expect(admin.page.get_by_label("Command")).to_be_focused()
    assert (await admin.hub.get("stats"))["total"] == before["total"]


async def test_a_used_id_is_refused_by_the_quote_and_by_submit_whatever_the_other_fields(admin):
    await admin.go("submit")
    await fill(admin, command="true", job_id=" used ")
    await admin.button("Submit").click()
    await admin.shows("The job")
    await admin.page.go_back()
    await admin.shows("It would be refused", "Id: 'used' is taken")
    for cpu in ("1", "2"):
        await fill(admin, cpu=cpu)
        await expect(notices(admin)).to_be_empty()
        await admin.button("Submit").click()
        await expect(notices(admin)).to_contain_text("a used id runs nothing new")
    await notices(admin).get_by_role("link", name="Open that job").click()
    await admin.shows("The job", "1 CPU")


async def test_a_quote_says_that_an_id_is_taken_only_to_the_team_that_has_it(shared_hub):
    own, other = await shared_hub.add_team("owner"), await shared_hub.add_team("other")
    await add_waiting(shared_hub, "nightly", team="owner")
    body = {"job_id": "nightly", "cpu": 1, "mem_gb": 1}
    taken, free = [(await shared_hub.call("POST", "quote", body, token)).json() for token in (own, other)]
    assert (taken["id_taken"], free["id_taken"]) == (True, False)
    assert "'nightly' is taken by a job that is Pending" in taken["notes"][0]
    assert "nightly" not in str(free)


async def test_an_edit_takes_the_quote_away_until_the_new_one_comes_even_if_none_does(admin):
    await admin.go("submit", "for 1.5 g")
    async with holding(admin, "**/hub/quote*") as held:
        await fill(admin, cpu="10")
        await held.get()
        assert "It would" not in await admin.main.inner_text()
    await admin.shows("for 15 g")
    await admin.page.route("**/hub/quote*", lambda route: route.abort())
    await fill(admin, cpu="20")
    await admin.shows("The hub does not answer")
    assert "It would" not in await admin.main.inner_text()


async def test_a_start_that_has_passed_since_the_quote_is_now(admin):
    await admin.page.clock.set_fixed_time(after(61))
    await admin.go("submit", "It would startnow")
    await expect(admin.main).not_to_contain_text(" ago")


async def test_the_form_reads_the_durations_that_the_command_line_reads(admin):
    def minutes(text):
        try:
            return pytest.approx(parse_duration(text).total_seconds() / 60)
        except ValueError:
            return None

    texts = ["30 min", "1H", " 1h 30m ", "2 Days", "1.5hrs", ".5d", "90 seconds", "1 hour 5 mins", "0s", "36500d"]
    texts += ["", "30", "h", "1w", "-1h", "1h30", "1,5h", "1  h", "5ms", "1e3s", "36501d", "1234567890s"]
    read = "async (texts) => texts.map((await import('/assets/durations.js')).minutesIn)"
    assert await admin.page.evaluate(read, texts) == [minutes(text) for text in texts]


async def test_every_field_of_the_form_reaches_the_job_and_is_shown_on_its_page(admin):
    await admin.hub.add_team("chosen")
    await add_waiting(admin.hub, "first", team="chosen")
    await admin.go("submit")
    await fill(admin, command="true", runtime_minutes="45 min", deadline_minutes="20H", data_gb="3")
    await fill(admin, after="first", series="nightly-etl", project="atlas", job_id="whole")
    for label, option in {"Runs on": "de", "Home cluster": "de", "Team": "chosen", "Pausable": "Yes"}.items():
        await admin.page.get_by_label(label).select_option(option)
    await admin.button("Submit").click()
    await admin.shows("Afterfirst", "Seriesnightly-etl", "Projectatlas", "Teamchosen", "Runs onde", "Homede")
    await admin.shows("Pausableyes", "Preemptibleyes", "Data3 GB", "Plan allows for")
    spec = (await admin.hub.get("appwrappers/whole"))["spec"]
    assert (spec["runtime_minutes"], spec["deadline_minutes"]) == (45, 1200)


async def test_refusals_use_the_forms_own_words_and_are_in_view_on_a_phone(admin):
    await admin.page.set_viewport_size(PHONE)
    await admin.go("submit")
    await fill(admin, command="true", mem_gb="-1", after="data_gb!", deadline_minutes="10m")
    words = ("GiB: must be", "After: “data_gb!” is not a valid name", "move it to 30m or more, or lower “Runtime”")
    await admin.shows(*words)
    await expect(admin.page.get_by_text("It would be refused")).to_be_in_viewport(ratio=1)
    await expect(admin.page.get_by_label("GiB")).to_have_attribute("aria-invalid", "true")
    await admin.button("Submit").click()
    for each in words:
        await expect(notices(admin).get_by_text(each)).to_be_in_viewport(ratio=1)
    await expect(admin.main).not_to_contain_text("_minutes")


async def test_later_deadlines_that_save_nothing_get_one_sentence_and_the_demo_offers_a_job_that_gains(admin):
    await changing_quotes(admin, lambda body: {"synthetic": True, "saved_g": min(body["deadline_minutes"], 1) * 3})
    await admin.go("submit", "Even a deadline of 2d 16h would find it no cleaner start")
    await expect(admin.main.locator("table")).to_have_count(0)
    await admin.button("Try a job that fits the demo's day").click()
    await expect(admin.main.locator("tbody td:last-child")).to_have_text(["0.5 g", "1.5 g", "2.5 g"])
    await expect(admin.page.get_by_label("Deadline", exact=True)).to_have_value("10s")
