"""The graph on a job's page."""

import pytest
from playwright.async_api import expect

from tests.hub.dashboard.test_browser import add_cluster
from tests.hub.makers import after
from tests.hub.pipelines.test_hub import step, submit_all

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_step_s_page_draws_its_pipeline_and_retries_it(tab):
    await add_cluster(tab.hub)
    middle = "train-small", "train-with-a-rather-long-name"
    steps = step("fetch", not_before=after(60).isoformat()), *(step(name, "fetch") for name in middle)
    await submit_all(tab.hub, *steps, step("compare", *middle, deadline_minutes=900), step("mail", "fetch", "compare"))
    await tab.hub.call("DELETE", "appwrappers/train-small")
    await tab.sign_in()
    await tab.go("jobs/compare", "Pipeline", "Not run, because the step 'train-small' was cancelled.")
    await expect(tab.page.locator(".pipeline .link")).to_have_count(6)
    assert await tab.button("Retry").count() == 0

    await tab.page.locator(".step[data-key='train-small']").click()
    await expect(tab.page.locator(".step[aria-current]")).to_contain_text("train-small")
    await tab.button("Retry").click()

    await expect(tab.page.locator(".step[data-kind='pending']")).to_have_count(5)
