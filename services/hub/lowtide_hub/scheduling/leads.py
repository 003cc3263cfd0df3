"""Makes a team pay back what it has had beyond its due while other teams waited for room.

Recent use alone would not. It fades within hours, so a team keeps the head start that it had from being idle, and
whatever a large job took beyond its turn. Both favour the teams with small shares.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta

from lowtide.queue_order import whole_fleet
from lowtide.resources import TOLERANCE, Resources
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.teams.shares import TeamState, by_team, dominant_share, dues, held_by

HALF_LIFE, COUNTED_EVERY = timedelta(days=3), timedelta(minutes=1)
MOST_HOURS = 12
"""Of its due, by which a team can be ahead or behind. That bounds how long any team waits for another to catch up."""
GAIN = 4
"""An hour of lead puts a turn back as far as this many hours of use, so that it is repaid while the backlog lasts."""
_NOTHING, _USUAL = Resources(), TeamState()


class Leads:
    """Counts only between teams that are backlogged, which is to want more than their dues. Idle time earns nothing."""

    def __init__(self) -> None:
        self.delays: dict[str, float] = {}
        """How far each backlogged team's turns are put back. That is not at all for the one that is furthest behind."""
        self._hours: dict[str, float] = {}
        """Of the whole fleet, that each has had beyond its due. They are negative for one that has had less."""
        self._backlogged: dict[str, tuple[float, float]] = {}
        """Each one's excess share and its due, since the last count."""
        self._counted_at: datetime | None = None

    def note(self, fleet: FleetState, waiting: Mapping[str, Resources]) -> None:
        """`waiting` is what each team has waiting for room. Most calls return at once."""
        since = fleet.now - (self._counted_at or fleet.now - COUNTED_EVERY)
        if not (abs(since) >= COUNTED_EVERY if waiting else self._backlogged):
            return
        self._add(max(since, timedelta()))
        self._backlogged, self._counted_at = _backlogged(fleet, waiting) if waiting else {}, fleet.now
        leads = {team: self._hours.get(team, 0) / fleet.teams.get(team, _USUAL).weight for team in self._backlogged}
        least = min(leads.values(), default=0)
        self.delays = {team: GAIN * (lead - least) for team, lead in leads.items()}

    def _add(self, time: timedelta) -> None:
        kept = 0.5 ** (time / HALF_LIFE)
        self._hours = {team: hours * kept for team, hours in self._hours.items() if abs(hours) > TOLERANCE}
        for team, (excess, due) in self._backlogged.items():
            hours = self._hours.get(team, 0) + excess * (time / timedelta(hours=1))
            self._hours[team] = max(-MOST_HOURS * due, min(hours, MOST_HOURS * due))


def _backlogged(fleet: FleetState, waiting: Mapping[str, Resources]) -> dict[str, tuple[float, float]]:
    """Each one's excess share and its due. The excesses add up to 0, so idle room is nobody's credit or debt."""
    live, whole = by_team(fleet.live), whole_fleet(fleet.clusters.values())
    states = {team: fleet.teams.get(team, _USUAL) for team in sorted({*fleet.teams, *live, *waiting})}
    held = {team: held_by(live[team]) for team in states}
    wanted = {team: state.wanted(held[team] + waiting.get(team, _NOTHING)) for team, state in states.items()}
    due = dues(wanted, {team: state.weight for team, state in states.items()}, whole)
    shares = {
        team: dominant_share(held[team] + state.nodes, whole)
        for team, state in states.items()
        if dominant_share(wanted[team], whole) > due[team] + TOLERANCE
    }
    served = sum(shares.values()) / (sum(due[team] for team in shares) or 1)
    return {team: (share - served * due[team], due[team]) for team, share in shares.items()}
