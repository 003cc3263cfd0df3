"""One browser for each file of tests, and for each test a fresh tab on a real hub.

The browser outlives a test, so these tests and their fixtures share one event loop.
"""

from contextlib import AsyncExitStack, asynccontextmanager

import pytest_asyncio
from playwright.async_api import async_playwright, expect

from lowtide.messages.traffic import ReadTraffic, TrafficRead
from lowtide.service.passes import sign_in_link
from lowtide_cli.serving.server import listen, serving
from lowtide_hub.settings import HubSettings
from rigs.browser import QUIET, require_chromium
from rigs.ports import LOOPBACK, free_port
from tests.hub.conftest import TOKEN, Hub
from tests.hub.makers import after, cluster_body

PATIENCE_MS = 60_000
"""After a slow answer, a page waits five times as long before it asks again."""


class Tab:
    def __init__(self, hub, page):
        self.hub, self.page, self.services, self.troubles = hub, page, (), []
        self.main, self._port, self._server = page.locator("main"), free_port(), AsyncExitStack()
        self.url = f"http://{LOOPBACK}:{self._port}"
        page.on("pageerror", lambda error: self.troubles.append(error))
        page.on("console", self._logged)
        page.on("request", self._requested)

    def _logged(self, message):
        """The browser logs each refusal by the hub, and each failure to reach it, which the pages then handle."""
        url, text = message.location["url"], message.text
        is_icon_unreached = url.endswith("/icon.svg") and "net::ERR" in text  # it is asked for again at any moment
        is_handled = ("/hub/" in url and text.startswith("Failed to load resource")) or is_icon_unreached
        if message.type == "error" and (not is_handled or "status of 500" in text):
            self.troubles.append(text)

    def _requested(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self.troubles.append(request.url)

    async def serve(self):
        await self._server.enter_async_context(serving(self.hub.app, listen(LOOPBACK, self._port)))

    async def stop_serving(self):
        await self._server.aclose()

    async def sign_in(self, token=None):
        await self.page.goto(f"{self.url}/#token={token}" if token else sign_in_link(self.url, TOKEN, self.hub.now))
        await self.shows("Fleet")

    async def go(self, path, *texts):
        await self.page.goto(f"{self.url}/#/{path}")
        await self.shows(*texts)

    async def shows(self, *texts):
        for text in texts:
            await expect(self.main).to_contain_text(text)

    def button(self, name):
        return self.page.get_by_role("button", name=name)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    path = require_chromium()
    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=path, args=QUIET)


@asynccontextmanager
async def open_hub(folder):
    settings = HubSettings(data_dir=folder, database_url=None, amqp_url=None, redis_url=None, token=TOKEN)
    async with Hub(settings.model_copy(update={"slot_seconds": 1})).started() as hub:
        hub.engine.start = after(60)
        yield hub


@asynccontextmanager
async def open_tab(browser, hub):
    """Its test fails on any console error, breach of the content security policy or request to another host."""
    context = await browser.new_context()
    context.set_default_timeout(PATIENCE_MS)
    await context.clock.set_fixed_time(hub.now)
    tab = Tab(hub, await context.new_page())
    await tab.serve()
    try:
        yield tab
    finally:
        await tab.page.unroute_all(behavior="ignoreErrors")  # a page may be asking again just now
        await context.close()
        await tab.stop_serving()
    assert tab.troubles == []


@pytest_asyncio.fixture(loop_scope="module")
async def tab(browser, tmp_path):
    async with open_hub(tmp_path) as hub, open_tab(browser, hub) as tab:

        async def traffic(_request):
            return TrafficRead(services=tab.services)

        await hub.bus.serve(ReadTraffic, traffic)
        yield tab


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_hub(tmp_path_factory):
    """One for a file of tests, with the clusters gb and de. Each test keeps to names of its own."""
    async with open_hub(tmp_path_factory.mktemp("hub")) as hub:
        for name in ("gb", "de"):
            await hub.add("clusters", **cluster_body(name, cpu=64))
        yield hub


@pytest_asyncio.fixture(loop_scope="module")
async def admin(browser, shared_hub):
    """A tab on the shared hub, in which the admin has signed in."""
    async with open_tab(browser, shared_hub) as tab:
        await tab.sign_in(TOKEN)
        yield tab
