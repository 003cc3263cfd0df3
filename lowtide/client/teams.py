"""The hub's calls about teams and their tokens."""

from typing import Any

from lowtide.api.teams import ChangedTeam, Identity, TeamList, TeamRecord, TeamWithToken
from lowtide.client.hub import HubCalls
from lowtide.client.steps import Steps, call


class TeamCalls(HubCalls):
    @call
    def whoami(self) -> Steps[Identity]:
        """Whose token or login this is."""
        return self._record(Identity, "GET", "whoami")

    @call
    def teams(self) -> Steps[list[TeamRecord]]:
        """Every team, with its limits and its use. A team sees only itself."""
        return list((yield from self._record(TeamList, "GET", "teams")).teams)

    @call
    def teams_and_shares(self) -> Steps[TeamList]:
        """The same, with the admin's own share of the fleet."""
        return self._record(TeamList, "GET", "teams")

    @call
    def team_named(self, name: str) -> Steps[TeamRecord]:
        return self._record(TeamRecord, "GET", "teams", name)

    @call
    def add_team(self, /, **fields: Any) -> Steps[TeamWithToken]:
        """For the admin. Its token is shown this once."""
        return self._record(TeamWithToken, "POST", "teams", body=fields)

    @call
    def change_team(self, name: str, /, **changes: Any) -> Steps[ChangedTeam]:
        """For the admin: give only what changes. None takes a field back to its default."""
        return self._record(ChangedTeam, "PATCH", "teams", name, body=changes)

    @call
    def rotate_token(self, team: str, overlap_minutes: float = 0) -> Steps[TeamWithToken]:
        """For the admin: a new token for a team. Its older ones stop working after the overlap."""
        return self._record(TeamWithToken, "POST", "teams", team, "tokens", overlap_minutes=overlap_minutes)

    @call
    def revoke_tokens(self, team: str, token_id: str | None = None) -> Steps[None]:
        """For the admin: end one of a team's tokens, or with None all of them. Its jobs go on."""
        yield from self._request("DELETE", ("teams", team, "tokens"), None, {"token_id": token_id})

    @call
    def remove_team(self, name: str) -> Steps[None]:
        yield from self._request("DELETE", ("teams", name), None, {})
