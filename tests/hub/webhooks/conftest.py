import pytest

from rigs.receiver import open_receiver

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
"""That of the example which Standard Webhooks publishes."""


@pytest.fixture
async def receiver():
    async with open_receiver() as opened:
        yield opened


async def webhooks_of(hub, team="red"):
    return (await hub.get(f"teams/{team}"))["webhooks"]


async def change(hub, method="PATCH", **fields):
    return (await hub.call(method, "teams/red", fields)).raise_for_status().json()
