"""Teams that share a name, and a Submit whose reply is lost."""

import pytest
from playwright.async_api import expect

from tests.hub.dashboard.test_browser import add_cluster, add_waiting
from tests.hub.ensembles.simulation import body

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def submit_and_lose_the_reply(tab):
    async def lose(route):
        await route.fetch()
        await route.abort()

    await add_cluster(tab.hub)
    await tab.sign_in()
    await tab.go("submit", "It would start")
    await tab.page.get_by_label("Command").fill("true")
    await tab.page.route("**/hub/appwrappers*", lose, times=1)
    await tab.button("Submit").click()
    await tab.shows("“Submit” got no reply")
    [job] = await stored(tab)
    return job


async def stored(tab):
    return [each["job_id"] for each in (await tab.hub.get("appwrappers"))["appwrappers"]]


async def test_a_second_submit_after_a_lost_reply_shows_the_same_job_and_a_new_form_makes_another(tab):
    job = await submit_and_lose_the_reply(tab)
    await tab.button("Submit").click()
    await tab.shows("The job")
    assert await stored(tab) == [job]
    await tab.shows(job)
    await tab.go("submit", "It would start")
    await tab.page.get_by_label("Command").fill("true")
    await tab.button("Submit").click()
    await tab.shows("The job")
    assert len(await stored(tab)) == 2


async def test_a_form_that_was_edited_after_a_lost_reply_tells_of_the_first_job_before_it_makes_another(tab):
    job = await submit_and_lose_the_reply(tab)
    await tab.page.get_by_label("CPUs").fill("2")
    await tab.button("Submit").click()
    await tab.shows(f"Your earlier Submit did arrive, as {job}")
    assert await stored(tab) == [job]
    await tab.button("Submit").click()
    await tab.shows("The job", "2 CPUs")
    assert len(await stored(tab)) == 2


async def test_the_admins_links_and_buttons_reach_the_right_teams_job_and_ensemble(tab):
    async def phases(kind):
        return [each["status"]["phase"] for each in (await tab.hub.get(kind, order="newest"))[kind]]

    await add_cluster(tab.hub)
    for team in ("red", "blue"):
        await tab.hub.add_team(team)
        await add_waiting(tab.hub, "nightly", team=team, command=[f"of-{team}"])
    await tab.sign_in()
    await expect(tab.main.locator("a.job")).to_have_count(2)
    await tab.main.locator('a.job[href$="team=blue"]').click()
    await tab.shows("of-blue")
    await tab.go("jobs/nightly", "blue and red each have a job")

    tab.page.on("dialog", lambda dialog: dialog.accept())
    for page, kind in (("jobs", "appwrappers"), ("ensembles", "ensembles")):
        for team in ("red", "blue") if page == "ensembles" else ():
            (await tab.hub.call("POST", "ensembles", body(team=team))).raise_for_status()
        await tab.go(page)
        await tab.main.locator("tr", has=tab.page.get_by_role("cell", name="red", exact=True)).locator("a").click()
        await tab.button("Cancel").click()
        await expect(tab.button("Cancel")).to_have_count(0)
        assert [phase == "Cancelled" for phase in await phases(kind)] == [False, True]
    await tab.main.get_by_role("link", name="Its jobs").click()
    await expect(tab.page.get_by_label("Team", exact=True)).to_have_value("red")
