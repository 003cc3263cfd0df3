"""Which bearer JWTs are taken, and how an issuer's keys are followed."""

import hmac
import json
import ssl
from datetime import timedelta

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from jwt.utils import base64url_encode

from lowtide.errors import Refusal
from lowtide_hub.settings import HubSettings
from rigs.certificates import write_with_authority
from rigs.issuer import new_key, open_issuer
from tests.hub.conftest import TOKEN, Hub
from tests.hub.makers import NOON, after
from tests.hub.sign_on.makers import status, trusting, whoami


def by_hand(header, claims, secret=None):
    signed = b".".join(base64url_encode(json.dumps(part).encode()) for part in (header, claims))
    return (signed + b"." + (base64url_encode(hmac.digest(secret, signed, "sha256")) if secret else b"")).decode()


async def test_a_wrong_issuer_audience_key_algorithm_or_time_is_refused_with_the_reason(hub, issuer, ci):
    issuer.keys["rsa"] = key = rsa.generate_private_key(65537, 2048)
    pem = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    claims, now = issuer.claims("ada", "admins"), NOON.timestamp()
    assert (await whoami(hub, issuer.jwt("ada", "admins"))).json()["is_admin"]
    with open_issuer(NOON) as unknown:
        wrong = [
            ("issuer", unknown.jwt("ada", "admins")),
            ("issuer", issuer.jwt("ada", "admins", iss=f"{issuer.url}/")),
            ("issuer", issuer.jwt("ada", "admins", iss=None)),
            ("audience", issuer.jwt("ada", "admins", aud="another")),
            ('"aud"', issuer.jwt("ada", "admins", aud=None)),
            ("not signed", jwt.encode(claims, new_key(), "ES256", {"kid": "first"})),
            ("not signed", jwt.encode(claims, new_key(), "ES256", {"kid": "rsa"})),
            ("not signed", jwt.encode(claims, unknown.keys["first"], "ES256", {"jku": f"{unknown.url}/keys"})),
            ("not signed", ci.jwt("ada", "admins", iss=issuer.url)),
            ("algorithm", by_hand({"alg": "none"}, claims)),
            ("algorithm", by_hand({"alg": ["RS256"]}, claims)),
            ("algorithm", by_hand({"alg": "HS256", "kid": "rsa"}, claims, pem)),
            ("expired", issuer.jwt("ada", "admins", exp=now - 31)),
            ('"exp"', issuer.jwt("ada", "admins", exp=None)),
            ("not a number", issuer.jwt("ada", "admins", exp="never")),
            ("not valid yet", issuer.jwt("ada", "admins", nbf=now + 60)),
            ('"sub"', issuer.jwt("ada", "admins", sub=None)),
            ("printable", issuer.jwt("a\0da", "admins")),
            ("cannot be read", "ey.not.one"),
        ]
        for reason, token in wrong:
            reply = await whoami(hub, token)
            assert (reply.status_code, reason in reply.json()["detail"]) == (401, True), (reason, reply.text)
        assert unknown.asked == []


async def test_another_clients_jwt_is_taken_only_for_an_audience_that_the_admin_set(issuer, tmp_path):
    tokens = [
        issuer.jwt("ada", "admins", aud=["wiki", "lowtide"], **client)
        for client in ({"azp": "lowtide"}, {"azp": "wiki"}, {"client_id": "wiki"})
    ]
    for audience, expected in ((None, [200, 401, 401]), ("lowtide", [200, 200, 200])):
        async with Hub(trusting(issuer.url, data_dir=tmp_path, oidc_audience=audience)).started() as hub:
            assert [await status(hub, each) for each in tokens] == expected


async def test_a_new_key_is_followed_at_a_bounded_rate_and_a_withdrawn_one_stops_working(hub, issuer):
    old = issuer.jwt("ada", "admins")
    assert [await status(hub, old) for _ in range(3)] == [200] * 3
    issuer.keys["second"] = new_key()
    new = issuer.jwt("ada", "admins")
    assert ([await status(hub, new) for _ in range(3)], issuer.fetches) == ([401] * 3, 1)
    hub.now += timedelta(seconds=10)
    assert (await status(hub, new), await status(hub, old), issuer.fetches) == (200, 200, 2)
    del issuer.keys["first"]
    hub.now += timedelta(minutes=5)
    assert (await status(hub, old), await status(hub, new), issuer.fetches) == (401, 200, 3)


async def test_a_provider_that_is_down_is_a_503_once_its_keys_are_old_and_stops_no_token(hub, issuer):
    red, token = await hub.add_team("red"), issuer.jwt("ada", "admins")
    assert (await status(hub, red), issuer.asked) == (200, [])
    assert await status(hub, token) == 200
    issuer.is_up, hub.now = False, after(59)
    assert await status(hub, token) == 200
    hub.now, issuer.asked = after(60), []
    replies = [await whoami(hub, token), await whoami(hub, token), await hub.call("POST", "sign-on/device")]
    assert {(each.status_code, issuer.url in each.json()["detail"]) for each in replies} == {(503, True)}
    assert (await status(hub, red), await status(hub, TOKEN), len(issuer.asked)) == (200, 200, 1)
    issuer.is_up, hub.now = True, after(61)
    assert await status(hub, token) == 200


async def test_a_discovery_document_for_another_issuer_is_not_believed(hub, issuer, ci):
    issuer.discovery = ci.discovery
    reply = await whoami(hub, ci.jwt("ada", "admins", iss=issuer.url))
    assert (reply.status_code, "calls itself" in reply.text, ci.asked) == (503, True, [])


async def test_no_issuer_can_pass_for_anothers_groups_or_people(hub, issuer, ci):
    await hub.add_team("builds", groups=["ci:repo:main"])
    await hub.add_team("red", groups=["red"])
    job = (await whoami(hub, ci.jwt("repo:main", "admins", "red"))).json()
    assert (job["user"], job["teams"], job["is_admin"]) == ("ci:repo:main", ["builds"], False)
    assert [await status(hub, ci.jwt(name, "admins")) for name in ("admins", "red")] == [403, 403]
    assert await status(hub, issuer.jwt("ada", "ci:repo:main")) == 403
    assert await status(hub, issuer.jwt("ci:repo:main", "red", email=None)) == 401


async def test_an_email_that_is_not_verified_names_nobody(hub, issuer):
    for is_verified in (False, None, "false"):
        token = issuer.jwt("mallory", "admins", email="ada@example.com", email_verified=is_verified)
        assert (await whoami(hub, token)).json()["user"] == "mallory"


async def test_a_clusters_issuer_may_have_its_own_ca_and_keys_behind_a_token(tmp_path):
    files = [tmp_path / name for name in ("certificate", "key", "ca")]
    write_with_authority(*files)
    (tmp_path / "bearer").write_text("the-hubs\n")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*files[:2])
    with open_issuer(NOON, tls) as cluster:
        known = {"audience": "lowtide", "jwks_url": f"{cluster.url}/keys"}
        issuers = {
            "k8s": known | {"issuer": "kubernetes/a", "ca_file": files[2], "token_file": tmp_path / "bearer"},
            "no-ca": known | {"issuer": "kubernetes/b"},
        }
        async with Hub(trusting(None, data_dir=tmp_path, oidc_workload_issuers=issuers)).started() as hub:
            await hub.add_team("ml", groups=["k8s:system:serviceaccount:ml:trainer"])
            a, b = (cluster.jwt("system:serviceaccount:ml:trainer", iss=f"kubernetes/{x}") for x in "ab")
            assert ((await whoami(hub, a)).json()["team"], await status(hub, b)) == ("ml", 503)
        assert cluster.asked == [("/keys", {}, "Bearer the-hubs")]


@pytest.mark.parametrize(
    ("issuer_url", "workloads", "reason"),
    [
        ("http://login.example.com", {}, "https"),
        ("", {"ci": {"issuer": "http://ci.example.com", "audience": "a"}}, "https"),
        ("", {"ci": {"issuer": "ci", "audience": "a", "jwks_url": "http://ci.example.com"}}, "https"),
        ("", {"ci": {"issuer": "https://ci.example.com"}}, "AUDIENCE"),
        ("", {"c:i": {"issuer": "https://ci.example.com", "audience": "a"}}, "cannot name"),
        ("https://example.com", {"ci": {"issuer": "https://example.com", "audience": "a"}}, "repeats"),
    ],
)
def test_unsafe_settings_are_refused(monkeypatch, issuer_url, workloads, reason):
    monkeypatch.setenv("LOWTIDE_OIDC_ISSUER", issuer_url)
    monkeypatch.setenv("LOWTIDE_OIDC_WORKLOAD_ISSUERS", json.dumps(workloads))
    with pytest.raises(Refusal, match=reason):
        HubSettings.load()
