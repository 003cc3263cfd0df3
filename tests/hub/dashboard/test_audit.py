"""The page of the audit log."""

import pytest
from playwright.async_api import expect

from tests.hub.dashboard.test_browser import MARKUP, add_cluster, add_waiting
from tests.hub.makers import after

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_changes_are_shown_as_text_on_a_phone_and_a_team_sees_only_its_own(tab):
    await add_cluster(tab.hub)
    red = await tab.hub.add_team("red", quota={"cpu": 4})
    await tab.hub.call("PATCH", "teams/red", {"quota": {"cpu": 8}})
    await tab.hub.call("POST", "release", {"reason": MARKUP})
    await tab.page.set_viewport_size({"width": 390, "height": 800})
    await tab.sign_in()
    await tab.go("audit", "cluster.added", "by admin", "quota.cpu: 4 → 8", f"reason: none → {MARKUP}")
    assert await tab.main.locator("img, b").count() == 0
    assert await tab.page.evaluate("document.documentElement.scrollWidth") <= 390
    listed = tab.main.locator(".changes > li")
    await tab.page.get_by_label("Kind").select_option("cluster")
    await expect(listed).to_have_count(1)
    await tab.page.get_by_label("Subject").fill("nothing")
    await tab.shows("No change matches")

    await tab.sign_in(red)
    await tab.go("audit", "team.changed")
    await expect(listed).to_have_count(2)


async def test_an_entry_names_its_job_s_team_and_only_the_window_that_was_added(tab):
    await add_cluster(tab.hub)
    for team in ("red", "blue"):
        await tab.hub.add_team(team)
        await add_waiting(tab.hub, "nightly", team=team)
        await tab.hub.call("DELETE", f"appwrappers/nightly?team={team}")
    for start, reason in ((600, "Kernel"), (900, "Power")):
        window = {"start": after(start).isoformat(), "end": after(start + 60).isoformat(), "reason": reason}
        (await tab.hub.call("POST", "clusters/gb/maintenance", window)).raise_for_status()
    await tab.sign_in()
    await tab.go("audit?action=job", "nightly")
    await expect(tab.main.locator(".changes > li")).to_contain_text(["of the team blue", "of the team red"])
    await tab.page.get_by_label("Kind").select_option("cluster")
    added = "maintenance: added (start: 2030-02-01 03:00:00 UTC, end: 2030-02-01 04:00:00 UTC, reason: Power)"
    await expect(tab.main.locator(".changes ul").first).to_have_text(added)
