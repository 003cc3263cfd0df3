import hashlib

import pytest

from lowtide_hub.reports.months import bounds_of
from tests.hub.reports.books import of_every_kind, store

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_closed_month_shows_its_sha256_on_a_phone_and_gives_that_export(tab):
    await store(tab.hub, of_every_kind())
    tab.hub.now = bounds_of("2030-02")[0]
    closed = (await tab.hub.call("POST", "report/months/2030-01/close")).json()
    await tab.page.set_viewport_size({"width": 390, "height": 800})
    await tab.sign_in()
    await tab.go("reports", "2030-02Open", "2030-01Closed", closed["sha256"], "the rest on forecasts")
    assert await tab.page.evaluate("document.documentElement.scrollWidth") <= 390
    async with tab.page.expect_download() as saving:
        await tab.button("Export for auditors").last.click()
    assert hashlib.sha256((await (await saving.value).path()).read_bytes()).hexdigest() == closed["sha256"]
