"""What every page has: one session for all tabs, Back, filters, buttons at work, and notices."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import expect

from tests.hub.conftest import TOKEN
from tests.hub.dashboard.test_browser import add_waiting

pytestmark = pytest.mark.asyncio(loop_scope="module")

PHONE = {"width": 390, "height": 700}


@asynccontextmanager
async def holding(tab, pattern):
    """Keeps matching requests from the hub until the block ends. Gives a queue of them."""
    held, released = asyncio.Queue(), asyncio.Event()

    async def hold(route):
        held.put_nowait(route.request)
        await released.wait()
        await route.fallback()

    await tab.page.route(pattern, hold)
    try:
        yield held
    finally:
        released.set()


async def test_a_new_tab_is_signed_in_with_no_cookie_and_signing_out_ends_every_tab(admin):
    await add_waiting(admin.hub, "linked")
    other = await admin.page.context.new_page()
    await other.goto(f"{admin.url}/#/jobs/linked")
    await expect(other.locator("main")).to_contain_text("Why it waits")
    assert await admin.page.context.cookies() == []
    assert TOKEN not in await other.evaluate("JSON.stringify([sessionStorage, localStorage, history.state])")

    await other.goto(f"{admin.url}/#token=a-used-link")
    await expect(other.locator("h1")).to_have_text("Fleet")
    await other.get_by_role("button", name="Sign out admin").click()
    await expect(admin.page.get_by_label("Token")).to_be_visible()


async def test_back_brings_back_the_period_the_page_of_the_list_and_the_place_on_it(admin):
    await add_waiting(admin.hub, *(f"paged-{number}" for number in range(90)))
    await admin.page.get_by_label("Time shown").select_option("1440")
    await admin.page.get_by_role("link", name="Jobs", exact=True).click()
    await admin.page.get_by_label("Search by id").fill("paged")
    await admin.button("Older").click()
    oldest = admin.page.get_by_role("link", name="paged-0", exact=True)
    await oldest.click()
    await admin.shows("The job")

    await admin.page.go_back()
    await expect(oldest).to_be_in_viewport()
    await expect(admin.page.get_by_label("Search by id")).to_have_value("paged")
    await admin.button("Newer").click()
    await admin.shows("paged-89")
    await admin.page.go_back()
    await expect(admin.page.get_by_label("Time shown")).to_have_value("1440")


async def test_back_brings_back_the_form_until_its_writer_signs_out(admin):
    command = admin.page.get_by_label("Command")
    await admin.go("submit")
    await command.fill("private")
    await admin.page.get_by_label("Pausable").select_option("Yes")
    await admin.go("jobs", "Jobs")
    await admin.page.go_back()
    await expect(command).to_have_value("private")
    await expect(admin.page.get_by_label("Pausable")).to_have_value("yes")
    assert "private" not in admin.page.url

    await admin.sign_in(await admin.hub.add_team("next"))
    await expect(admin.button("Sign out next")).to_be_visible()
    await admin.page.go_back()
    await expect(command).to_have_value("")

    await command.fill("private too")
    await admin.button("Sign out next").click()
    await expect(admin.page.get_by_label("Token")).to_be_visible()
    assert "private" not in await admin.page.evaluate("JSON.stringify([sessionStorage, localStorage, history.state])")


async def test_a_search_ignores_spaces_at_its_ends_and_clusters_and_teams_are_chosen_from_lists(admin):
    await admin.hub.add_team("listed")
    await add_waiting(admin.hub, "found-gb", team="listed", affinity_clusters=["gb"])
    await add_waiting(admin.hub, "found-de", team="listed", affinity_clusters=["de"])
    await add_waiting(admin.hub, "found-own", affinity_clusters=["de"])
    await admin.go("jobs")
    links, cluster = admin.main.locator("tbody a"), admin.page.get_by_label("Cluster", exact=True)
    await admin.page.get_by_label("Search by id").fill(" found ")
    await expect(links).to_have_text(["found-own", "found-de", "found-gb"])
    await expect(cluster.locator("option")).to_have_text(["Any cluster", "de", "gb"])
    await cluster.select_option("de")
    await admin.page.get_by_label("Team", exact=True).select_option("listed")
    await expect(links).to_have_text(["found-de"])
    await admin.page.reload()
    await expect(links).to_have_text(["found-de"])
    await expect(cluster).to_have_value("de")


async def test_a_button_shows_that_it_is_at_work_and_takes_no_second_press(admin):
    button = admin.button("Report as CSV")
    async with holding(admin, "**/hub/report?*") as held:
        await button.click()
        await held.get()
        await expect(button).to_have_attribute("aria-busy", "true")
        await button.click()
    await expect(button).not_to_have_attribute("aria-busy", "true")
    assert held.empty()


async def test_a_press_that_got_no_reply_is_told_in_view_and_the_hub_is_not_called_away_once_it_is_back(admin):
    await add_waiting(admin.hub, "unheard")
    await admin.page.set_viewport_size(PHONE)
    await admin.go("jobs/unheard", "Why it waits")
    await admin.stop_serving()
    await admin.button("Start now").click()
    await expect(admin.page.get_by_text("“Start now” got no reply")).to_be_in_viewport(ratio=1)
    await expect(admin.page.get_by_text("The hub does not answer")).to_be_in_viewport(ratio=1)
    await admin.serve()
    await expect(admin.main).not_to_contain_text("does not answer")
    await admin.button("Dismiss").click()
    await expect(admin.main).not_to_contain_text("no reply")
