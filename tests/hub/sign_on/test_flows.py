"""The hub's side of the code flow and the device flow, with a provider that misbehaves on request."""

import hashlib
from urllib.parse import parse_qsl, urlsplit

from jwt.utils import base64url_encode

from tests.hub.conftest import Hub, on_postgresql, refused
from tests.hub.makers import after
from tests.hub.sign_on.makers import log_in, status, trusting, whoami

HERE = {"redirect_uri": "https://lowtide.example.com/"}


async def begin(hub):
    """What the browser takes to the provider, and what it brings back to the hub."""
    begun = (await hub.call("POST", "sign-on/browser", HERE)).raise_for_status().json()
    asked = dict(parse_qsl(urlsplit(begun["url"]).query))
    return asked, HERE | {"code": "code", "state": asked["state"], "verifier": begun["verifier"]}


@on_postgresql
async def test_one_hub_finishes_what_another_began_and_both_honour_the_session(hub, hub_settings, issuer):
    asked, back = await begin(hub)
    issuer.answers["/token"] = {"id_token": issuer.jwt("ada", "auditors", nonce=asked["nonce"])}
    async with Hub(hub_settings).started() as second:
        session = (await second.call("POST", "sign-on/browser/finish", back)).json()["token"]
        assert (await whoami(hub, session)).json()["user"] == "ada@example.com"
        assert (await hub.call("DELETE", "sessions", token=session)).status_code == 204
        assert await status(second, session) == 401
    [form] = (form for path, form, _ in issuer.asked if path == "/token")
    challenge = base64url_encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
    assert (asked["code_challenge"], asked["code_challenge_method"]) == (challenge, "S256")


async def test_an_answer_that_belongs_to_another_sign_in_is_refused(hub, issuer):
    (asked, back), (others, others_back) = await begin(hub), await begin(hub)

    async def finish(body, **claims):
        issuer.answers["/token"] = {"id_token": issuer.jwt("ada", "admins", **{"nonce": asked["nonce"]} | claims)}
        return (await hub.call("POST", "sign-on/browser/finish", body)).status_code

    for change in ({"state": others["state"]}, {"verifier": "x"}, {"redirect_uri": "https://other.example.com/"}):
        assert await finish(back | change) == 401
    for claims in ({"nonce": None}, {"nonce": others["nonce"]}, {"aud": "x"}, {"azp": "x"}, {"iss": "x"}):
        assert await finish(back, **claims) == 401
    assert (await finish(others_back), await finish(back)) == (401, 200)
    for address in ("http://lowtide.example.com/", "javascript:alert(1)", "//example.com"):
        assert refused(await hub.call("POST", "sign-on/browser", {"redirect_uri": address}))[0][1] == "redirect_uri"


async def test_the_device_flow_waits_slows_down_and_passes_on_a_refusal(hub, issuer):
    async def poll(error):
        issuer.answers["/token"] = {"error": error}
        reply = await hub.call("POST", "sign-on/device/finish", {"device_code": "code"})
        return reply.status_code, reply.json().get("slow_down", error in reply.text)

    errors = ("authorization_pending", "slow_down", "access_denied")
    assert [await poll(each) for each in errors] == [(202, False), (202, True), (401, True)]
    reply = await hub.call("POST", "sign-on/device")
    assert (reply.status_code, "refused the device flow" in reply.text) == (503, True)


async def test_user_info_fills_in_groups_only_for_the_same_person(hub, issuer):
    issuer.discovery["userinfo_endpoint"] = f"{issuer.url}/me"
    issuer.answers["/token"] = {"id_token": issuer.jwt("ada", groups=None), "access_token": "opaque"}
    for subject, expected in (("bob", 401), ("ada", 200)):
        issuer.answers["/me"] = {"sub": subject, "groups": ["admins"]}
        assert (await hub.call("POST", "sign-on/device/finish", {"device_code": "code"})).status_code == expected


async def test_an_email_is_verified_only_by_the_answer_that_gave_it(hub, issuer):
    issuer.discovery["userinfo_endpoint"] = f"{issuer.url}/me"
    own, typed = "bob@example.com", "ada@example.com"
    for in_token, in_user_info, expected in (
        ({"email": typed, "email_verified": None}, {"email": own, "email_verified": True}, own),
        ({"email": None, "email_verified": True}, {"email": typed, "email_verified": False}, "bob"),
    ):
        issuer.answers["/token"] = {"id_token": issuer.jwt("bob", "admins", **in_token), "access_token": "opaque"}
        issuer.answers["/me"] = {"sub": "bob", **in_user_info}
        assert (await hub.call("POST", "sign-on/device/finish", {"device_code": "code"})).json()["user"] == expected


async def test_a_login_outlasts_an_outage_but_not_twelve_hours_or_its_provider(hub_settings, issuer, tmp_path):
    async with Hub(hub_settings).started() as hub:
        session = (await log_in(hub, issuer, "ada", "admins")).json()["token"]
        issuer.is_up, hub.now = False, after(11 * 60)
        assert (await status(hub, session), (await hub.call("POST", "sessions", token=session)).status_code) == (
            200,
            401,
        )
        hub.now = after(12 * 60)
        assert await status(hub, session) == 401
    async with Hub(trusting(None, data_dir=tmp_path)).started() as hub:
        assert "no longer trusts" in (await whoami(hub, session)).text
        assert await hub.get("sign-on") == {"enabled": False}
        assert "LOWTIDE_OIDC_ISSUER" in (await hub.call("POST", "sign-on/device")).text
