"""The page of the audit log."""

import pytest
from playwright.async_api import expect

from tests.hub.dashboard.test_browser import MARKUP, add_cluster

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
