"""Sign-in links and sessions, on one hub and across replicas."""

import asyncio

import pytest
from pydantic import SecretStr

from lowtide.service.passes import make_pass
from tests.hub.conftest import TOKEN, Hub, on_postgresql
from tests.hub.makers import NOON, after


async def open_session(hub, token):
    return (await hub.call("POST", "sessions", token=token)).raise_for_status().json()["token"]


async def who(hub, token):
    return (await hub.call("GET", "whoami", token=token)).json().get("team")


async def status(hub, method, token):
    return (await hub.call(method, "sessions", token=token)).status_code


async def test_a_link_opens_one_session_and_nothing_else_and_both_expire(hub):
    link, twin, unused = (make_pass(TOKEN, NOON) for _ in range(3))
    assert [await who(hub, each) for each in (link, link.replace("link", "session"))] == [None, None]
    session = await open_session(hub, link)
    for bad in (link, session, make_pass("another", NOON), unused.replace(".", ".9", 1), "link.", "link.x.y"):
        assert await status(hub, "POST", bad) == 401
    assert await who(hub, await open_session(hub, twin)) == "admin"
    hub.now = after(15)
    assert (await status(hub, "POST", unused), await who(hub, session)) == (401, "admin")
    hub.now = after(12 * 60)
    assert await who(hub, session) is None


async def test_signing_out_ends_that_session_alone_and_does_not_renew_its_link(hub):
    link = make_pass(TOKEN, NOON)
    session, other = await open_session(hub, link), await open_session(hub, TOKEN)
    assert [await status(hub, "DELETE", each) for each in (session, session, TOKEN)] == [204, 401, 404]
    assert [await who(hub, each) for each in (session, other, TOKEN)] == [None, "admin", "admin"]
    assert await status(hub, "POST", link) == 401


@on_postgresql
async def test_replicas_agree_on_a_links_one_use_and_on_a_sessions_end(hub, hub_settings):
    async with Hub(hub_settings).started() as second:
        link = make_pass(TOKEN, NOON)
        replies = await asyncio.gather(*(each.call("POST", "sessions", token=link) for each in (hub, second) * 5))
        assert sorted(reply.status_code for reply in replies) == [201] + [401] * 9
        [session] = (reply.json()["token"] for reply in replies if reply.is_success)
        assert [await who(each, session) for each in (hub, second)] == ["admin", "admin"]
        assert await status(second, "DELETE", session) == 204
        assert await who(hub, session) is None


@pytest.mark.parametrize(
    ("method", "path"), [("DELETE", "teams/red/tokens"), ("POST", "teams/red/tokens"), ("DELETE", "teams/red")]
)
async def test_a_teams_session_has_its_rights_and_ends_with_its_token(hub, method, path):
    red, blue = [await open_session(hub, await hub.add_team(name)) for name in ("red", "blue")]
    assert (await who(hub, red), (await hub.call("GET", "hosts", token=red)).status_code) == ("red", 403)
    (await hub.call(method, path)).raise_for_status()
    assert (await who(hub, red), await who(hub, blue)) == (None, "blue")


async def test_a_session_lasts_through_a_rotations_overlap_and_no_longer(hub):
    session = await open_session(hub, await hub.add_team("red"))
    await hub.call("POST", "teams/red/tokens?overlap_minutes=10")
    assert await who(hub, session) == "red"
    hub.now = after(10)
    assert await who(hub, session) is None


async def test_a_session_outlasts_a_restart_but_not_the_admin_token(hub_settings):
    link = make_pass(TOKEN, NOON)
    async with Hub(hub_settings).started() as hub:
        session = await open_session(hub, link)
    async with Hub(hub_settings).started() as hub:
        assert (await who(hub, session), await status(hub, "POST", link)) == ("admin", 401)
    async with Hub(hub_settings.model_copy(update={"token": SecretStr("another")})).started() as hub:
        assert await who(hub, session) is None
