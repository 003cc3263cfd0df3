"""How the admin sets a team's webhooks, and what is shown of them."""

from datetime import UTC, datetime

from lowtide_hub.webhooks.signing import signed_headers
from tests.hub.conftest import on_sqlite, refused
from tests.hub.makers import after
from tests.hub.webhooks.conftest import SECRET, change, webhooks_of


def test_the_published_example_is_signed_as_the_standard_has_it():
    at = datetime.fromtimestamp(1614265330, UTC)
    assert signed_headers(SECRET, "msg_p5jXN8AQM9LWM0D4loKWxJek", at, b'{"test": 2432232314}') == {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }


async def test_a_secret_and_a_urls_tokens_are_never_shown_and_outlast_every_edit(hub, receiver, capsys):
    url = receiver.url.replace("//", "//hidden-user:hidden-word@") + "/hidden-path?key=hidden-key"
    added = await hub.add("teams", "red", webhooks=[{"url": url, "secret": SECRET, "events": ["job.started"]}])
    [shown] = added["webhooks"]
    assert (shown["url"], shown["events"], added["made_secrets"]) == (f"{receiver.url}/…", ["job.started"], {})
    replies = [
        added,
        await change(hub, weight=2),
        await change(hub, "PUT", weight=3),
        await change(hub, "PUT", **await hub.get("teams/red")),
        await change(hub, webhooks=[{"url": url, "events": ["job.started"]}]),
        await change(hub, webhooks=[{"url": shown["url"]}]),
    ]
    assert [each["webhooks"][0]["id"] for each in replies] == [shown["id"]] * 6

    receiver.status = 500
    await hub.submit_as(added["token"])
    await hub.report(await hub.order(), "running", started_at=hub.now)
    [post] = await receiver.got(1)
    assert post.is_signed_with(SECRET)
    assert (post.path, post.headers["authorization"][:6]) == ("/hidden-path?key=hidden-key", "Basic ")
    replies += [(await hub.call("GET", path, token=added["token"])).text for path in ("teams", "whoami")]
    everything = str([replies, (await hub.http.get("/metrics")).text, capsys.readouterr(), post.body])
    assert "hidden" not in everything
    assert SECRET[6:] not in everything


@on_sqlite
async def test_a_secret_that_is_left_out_is_made_and_shown_once(hub, receiver):
    token = await hub.add_team()
    wanted = {"webhooks": [{"url": receiver.url}]}
    assert (await hub.call("PATCH", "teams/red", wanted, token)).status_code == 403
    [secret] = (await change(hub, **wanted))["made_secrets"].values()
    assert secret not in str([await change(hub, **wanted), await hub.get("teams")])
    await hub.submit_as(token, not_before=after(600).isoformat())  # past its gate, a cancel would not end it
    await hub.call("DELETE", "appwrappers/a")
    assert (await receiver.got(1))[0].is_signed_with(secret)
    assert (await change(hub, webhooks=None))["webhooks"] == []


@on_sqlite
async def test_a_bad_webhook_is_refused_with_its_cause_and_without_its_secrets(hub):
    await hub.add_team()
    good = {"url": "http://127.0.0.1:1/hidden", "secret": SECRET}
    urls = ("ftp://a/hidden", "hidden", "http:///hidden", "http://a:hidden/", "http://a/hid den", "http://[hidden")
    for body, field in (
        *(({"webhooks": [good | {"url": url}]}, "webhooks[0].url") for url in (*urls, None, "http://a/…")),
        *(({"webhooks": [good | {"secret": x}]}, "webhooks[0].secret") for x in ("hidden", "whsec_hidden12", 7)),
        ({"webhooks": [good | {"events": []}]}, "webhooks[0].events"),
        ({"webhooks": [good | {"id": "other"}]}, "webhooks[0].id"),
        ({"webhooks": [good | {"token": "hidden"}]}, "webhooks[0].token"),
        ({"webhooks": [good, good]}, "webhooks[1]"),
        ({"webhooks": [good] * 11}, "webhooks"),
        ({"webhooks": good}, "webhooks"),
        ({"webhook": [good]}, "webhook"),
        ([good], ""),
        ({"webhooks": [good | {"events": ["job.late"]}]}, "webhooks[0].events[0]"),
    ):
        reply = await hub.call("PATCH", "teams/red", body)
        assert [place for _, place in refused(reply)] == [field]
        assert "hidden" not in reply.text
        assert SECRET[6:] not in reply.text
    assert "job.started, job.ended, job.failed, job.will-be-late, budget.nearly-spent" in reply.text
    assert await webhooks_of(hub) == []
