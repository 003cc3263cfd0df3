"""Whose JWT a namespace's Secret may hold. The operator asks a real hub."""

from types import SimpleNamespace

import pytest

from lowtide.errors import Forbidden
from lowtide_operator.teams import team_of
from tests.hub.sign_on.makers import whoami


async def test_a_namespace_acts_for_a_team_and_never_as_an_auditor_or_an_admin(hub, issuer):
    async def team_with(*groups):
        async def secret(*_):
            return issuer.jwt("ada", *groups)

        async def call(token, *_):
            return (await whoami(hub, token)).json()

        return await team_of("ml", SimpleNamespace(secret=secret), SimpleNamespace(call=call))

    await hub.add_team("red", groups=["reds"])
    assert (await team_with("reds")).name == "red"
    for groups, whose in (
        (["auditors"], "an auditor's"),
        (["auditors", "reds"], "an auditor's"),
        (["admins"], "admin's"),
    ):
        with pytest.raises(Forbidden, match=whose):
            await team_with(*groups)
