"""The work spent on jobs that would be late is bounded."""

from lowtide_decision_engine.placement.fleet.first_room import place_earliest
from lowtide_decision_engine.placement.fleet.rescue import MOST_FAILURES, MOST_TRIES, late_for_room, rescue_late
from lowtide_decision_engine.placement.fleet.solving import Subproblem
from lowtide_decision_engine.placement.planner.draft import Draft
from tests.engine.hubs import Hub
from tests.engine.test_teams import sweep, wide


class CountedDraft(Draft):
    copies = 0

    def copy(self):
        self.copies += 1
        return super().copy()


def test_only_a_few_tries_are_spent_on_a_fleet_that_is_short_of_room():
    hub = Hub(wide(cpu=100))
    hub.tell()
    backlog = hub.planner.backlog
    fleet = Subproblem(backlog.fleet, sweep("red", 100 + MOST_TRIES, due=90), backlog.free, {}).slotted()
    place_earliest(fleet, draft := CountedDraft(fleet.model), fleet.entries)
    assert len(late_for_room(fleet, rescue_late(fleet, draft))) == MOST_TRIES
    assert 0 < draft.copies <= 2 * MOST_FAILURES
