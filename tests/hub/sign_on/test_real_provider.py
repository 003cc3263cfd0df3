"""Both flows in Chromium, against a real provider and a real `lowtide up`."""

import re
import stat

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from rigs.browser import QUIET, require_chromium
from rigs.fleet import open_fleet
from rigs.oidc_provider import CLIENT_SECRET, running_provider
from rigs.ports import LOOPBACK
from rigs.waiting import until
from tests.hub.makers import STATED

pytestmark = pytest.mark.asyncio(loop_scope="module")

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def up():
    with open_fleet() as fleet, running_provider(f"{fleet.url('hub')}/") as issuer:
        fleet.env |= {"LOWTIDE_OIDC_ISSUER": issuer, "LOWTIDE_OIDC_CLIENT_SECRET": CLIENT_SECRET}
        fleet.env |= {"LOWTIDE_OIDC_AUDITOR_GROUPS": '["auditors"]'}
        fleet.define_up().start().hub.add_cluster("gb", carbon_intensity=100, **STATED)
        for name in ("red", "blue"):
            fleet.hub.send("POST", "teams", {"name": name, "groups": [f"{name}s"], "allow_local": True})
        fleet.hub.submit(job_id="waits", team="red", not_before="2999-01-01T00:00Z", command=["true"])
        yield fleet


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=require_chromium(), args=QUIET)


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """The provider's own pages ask another host for a font, which they do not get."""
    context, errors = await browser.new_context(), []
    context.set_default_timeout(PATIENCE_MS)
    await context.route(lambda url: not url.startswith(f"http://{LOOPBACK}:"), lambda route: route.abort())
    page = await context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    await context.close()
    assert errors == []


async def press(page, name):
    await page.get_by_role("button", name=name).click()


async def prove(page, login):
    await page.locator("[name=login]").fill(login)
    await page.locator("[name=password]").fill("any")
    await press(page, "Sign-in")
    await press(page, "Continue")


async def sign_on(page, up, login, path=""):
    await page.goto(f"{up.url('hub')}/#/{path}")
    await press(page, "Use single sign-on")
    await prove(page, login)


async def test_a_person_signs_in_comes_back_to_their_page_switches_team_and_signs_out(page, up):
    await sign_on(page, up, "ada+reds+blues", "jobs")
    await expect(page.locator("main")).to_contain_text("No job yet")
    assert page.url == f"{up.url('hub')}/#/jobs"
    await page.get_by_label("Act as").select_option("red")
    await page.get_by_role("link", name="waits").click()
    await expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    session = await page.evaluate("JSON.parse(localStorage['lowtide.session']).token")
    await press(page, "Sign out ada@example.com")
    await expect(page.get_by_role("button", name="Use single sign-on")).to_be_visible()
    assert up.http.get(f"{up.url('hub')}/hub/whoami", headers={"Authorization": f"Bearer {session}"}).status_code == 401


async def test_an_auditor_sees_every_team_and_no_button_that_changes_anything(page, up):
    await sign_on(page, up, "eve+auditors", "jobs/waits")
    await expect(page.locator("main")).to_contain_text("red (self-declared)")
    await expect(page.locator("main").get_by_role("button")).to_have_count(0)
    await expect(page.locator("nav")).to_contain_text("Hosts")
    await expect(page.locator("nav")).not_to_contain_text("Submit")
    await page.get_by_role("link", name="Teams").click()
    await expect(page.locator("main")).to_contain_text("Its sign-on groups: blues.")


async def test_a_person_in_no_team_and_a_link_from_elsewhere_are_told_why_they_are_refused(page, up):
    await sign_on(page, up, "bob+visitors")
    await expect(page.get_by_role("alert")).to_contain_text("bob@example.com is in no team")
    await page.goto(f"{up.url('hub')}/?code=theirs&state=theirs")
    await expect(page.get_by_role("alert")).to_contain_text("not begun in this tab")


async def test_the_command_signs_in_by_the_device_flow_for_that_hub_alone(page, up):
    own = {"LOWTIDE_DATA_DIR": up.folder / "laptop"}
    login = up.spawn("login", **own)
    await page.goto(until(lambda: re.search(r"Open (\S+) and", login.err), 60)[1])
    await press(page, "Continue")
    await prove(page, "ada+reds+blues")
    await expect(page.locator("body")).to_contain_text("Sign-in Success")
    assert "several teams: blue, red" in login.wait().err
    assert "as ada@example.com (red)" in up.run("login", "--team", "red", **own).out
    [kept] = (up.folder / "laptop" / "logins").iterdir()
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600

    assert up.run("submit", "-", stdin="{job_id: mine, cpu: 1, mem_gb: 1, command: ['true']}", **own).code == 0
    spec = up.hub.job("mine")["spec"]
    assert (spec["team"], spec["user"], spec["user_verified"]) == ("red", "ada@example.com", True)
    assert "refused the token" in up.run("jobs", LOWTIDE_URL=f"localhost:{up.ports['hub']}", **own).err
    assert up.run("teams", "groups", "red", "--add", "new", "--remove", "reds").out == "The groups of red: new\n"
    assert "not in the team 'red'" in up.run("jobs", **own).err
    up.hub.send("PATCH", "teams/red", {"groups": ["reds"]})

    before = kept.read_text()
    assert (up.run("logout", **own).code, kept.exists()) == (0, False)
    kept.write_text(before)
    assert "has ended. Run `lowtide login`" in up.run("jobs", **own).err
