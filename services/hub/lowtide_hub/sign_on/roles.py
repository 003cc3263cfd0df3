"""What a person's groups let them do."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from lowtide.api.teams import TeamSpec
from lowtide.errors import Forbidden
from lowtide_hub.sign_on.people import Person

TEAM_HEADER = "Lowtide-Team"
_MOST_NAMED = 20


@dataclass(frozen=True)
class Rights:
    person: Person
    is_admin: bool
    is_auditor: bool
    teams: Mapping[str, TeamSpec]

    def team_for(self, chosen: str | None, named: str | None, *, is_reading: bool) -> TeamSpec | None:
        """The team that a request acts for. None for an admin, and for an auditor who reads.

        `chosen` is the team of the person's standing choice, and `named` the one that this request is about.
        """
        who, teams = self.person.name, self.teams
        if self.is_admin or (self.is_auditor and is_reading and not chosen):
            return None
        if team := teams.get(named or "") or teams.get(chosen or ""):
            return team
        how = f"`lowtide login --team NAME`, or the header {TEAM_HEADER}"
        if chosen:
            raise Forbidden(f"{who} is not in the team {chosen!r}. Their teams: {_listed(teams)}.")
        if self.is_auditor:
            more = f" To act for one of their teams ({_listed(teams)}), choose it with {how}." if teams else ""
            raise Forbidden(f"{who} is an auditor, who reads everything and changes nothing.{more}")
        if len(teams) > 1:
            raise Forbidden(f"{who} is in several teams: {_listed(teams)}. Choose one with {how}.")
        return next(iter(teams.values()))


def rights_of(
    person: Person, teams: Iterable[TeamSpec], admin_groups: Collection[str], auditor_groups: Collection[str]
) -> Rights:
    """Refuses a person who has none."""
    groups = set(person.groups)
    own = {team.name: team for team in teams if not groups.isdisjoint(team.groups)}
    is_admin, is_auditor = not groups.isdisjoint(admin_groups), not groups.isdisjoint(auditor_groups)
    if not (is_admin or is_auditor or own):
        raise Forbidden(
            f"{person.name} is in no team, and is neither an admin nor an auditor. "
            f"Their groups: {_listed(groups)}. Ask an admin to give a team one of them."
        )
    return Rights(person, is_admin, is_auditor and not is_admin, own)


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return (", ".join(sorted(names)[:_MOST_NAMED]) or "none") + more
