"""Settings with a provider, and a person's way in."""

from lowtide_hub.settings import HubSettings
from tests.hub.conftest import TOKEN


def trusting(issuer, **settings):
    usual = {"database_url": None, "amqp_url": None, "redis_url": None, "token": TOKEN, "slot_seconds": 1}
    roles = {"oidc_admin_groups": ["admins"], "oidc_auditor_groups": ["auditors"]}
    return HubSettings(**usual | roles | settings, oidc_issuer=issuer)


async def log_in(hub, issuer, name, *groups):
    """The reply at the end of a device flow."""
    issuer.answers["/token"] = {"id_token": issuer.jwt(name, *groups)}
    return await hub.call("POST", "sign-on/device/finish", {"device_code": "code"}, token="none")


async def whoami(hub, token, team=None):
    headers = {"Authorization": f"Bearer {token}"} | ({"Lowtide-Team": team} if team else {})
    return await hub.http.get("/hub/whoami", headers=headers)


async def status(hub, token, team=None):
    return (await whoami(hub, token, team)).status_code
