from datetime import UTC, datetime

import pytest

from rigs.issuer import open_issuer
from rigs.ports import LOOPBACK, free_port
from rigs.reader import open_reader

PAGE = "docs/how-to/teams.md"


@pytest.mark.slow
def test_a_reader_gives_a_team_tokens_sign_on_and_a_webhook_and_finds_each_in_the_audit_log():
    with open_issuer(datetime.now(UTC)) as issuer, open_reader(PAGE) as reader:
        code = {"device_code": "a", "user_code": "A", "verification_uri": issuer.url, "expires_in": 600, "interval": 1}
        issuer.answers = {"/device_authorization": code, "/token": {"id_token": issuer.jwt("ada", "ml-vision")}}
        reader.instead |= {
            "https://login.example.com/realms/acme": issuer.url,
            "https://example.com": f"http://{LOOPBACK}:{free_port()}",
        }
        fleet = reader.fleet
        fleet.env["LOWTIDE_CONFIG"] = reader.save("Let people sign in", "lowtide.yaml")
        reader.up()

        assert "0 of 32" in reader.run("Add a team").out
        tokens = {(fleet.folder / "vision.token").read_text().strip()}
        reader.run("Add a team 2")
        tokens.add((fleet.folder / "vision.token").read_text().strip())
        callers = [fleet.hub.http.get("whoami", headers={"Authorization": f"Bearer {each}"}) for each in tokens]
        assert [caller.json()["team"] for caller in callers] == ["vision", "vision"]

        assert "as ada@example.com (vision)" in reader.run("Let people sign in").out

        assert "whsec_" in reader.run("Send webhooks").out
        [webhook] = fleet.hub.send("GET", "teams/vision").json()["webhooks"]
        assert set(webhook["events"]) == {"job.failed", "job.will-be-late"}

        log = reader.run("See who changed what").out
        assert all(word in log for word in ("team.added", "token.rotated", "ml-vision", "webhooks"))
