"""Whose JWT a namespace's Secret may hold. The operator asks a real hub."""

from types import SimpleNamespace

import pytest

from lowtide.client import AsyncClient
from lowtide.errors import Forbidden
from lowtide_cli.serving.server import listen, serving
from lowtide_operator.teams import team_of
from rigs.ports import LOOPBACK, free_port


async def test_a_namespace_acts_for_a_team_and_never_as_an_auditor_or_an_admin(hub, issuer):
    async def team_with(*groups):
        async def secret(*_):
            return issuer.jwt("ada", *groups)

        port = free_port()
        async with serving(hub.app, listen(LOOPBACK, port)), AsyncClient(f"{LOOPBACK}:{port}", "") as client:
            return await team_of("ml", SimpleNamespace(secret=secret), client)

    await hub.add_team("red", groups=["reds"])
    assert (await team_with("reds")).name == "red"
    for groups, whose in (
        (["auditors"], "an auditor's"),
        (["auditors", "reds"], "an auditor's"),
        (["admins"], "admin's"),
    ):
        with pytest.raises(Forbidden, match=whose):
            await team_with(*groups)
