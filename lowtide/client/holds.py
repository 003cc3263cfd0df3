"""The hub's calls for emergencies: releasing every hold, and reviewing the work that a restore holds."""

from collections.abc import Sequence

from lowtide.api.release import ReleaseRecord
from lowtide.api.restores import Decided, RestoreRecord
from lowtide.client.hub import HubCalls
from lowtide.client.steps import Steps, call
from lowtide.errors import Refusal


class HoldCalls(HubCalls):
    @call
    def release(self) -> Steps[ReleaseRecord]:
        """Whether every hold is released, and until when."""
        return self._record(ReleaseRecord, "GET", "release")

    @call
    def start_release(self, minutes: float = 60, reason: str = "") -> Steps[ReleaseRecord]:
        """For the admin: until this expires, jobs start as soon as room and budgets allow."""
        return self._record(ReleaseRecord, "POST", "release", body={"minutes": minutes, "reason": reason})

    @call
    def end_release(self) -> Steps[ReleaseRecord]:
        return self._record(ReleaseRecord, "DELETE", "release")

    @call
    def last_restore(self) -> Steps[RestoreRecord]:
        """What the last restore of the database holds. A team sees only its own held work."""
        return self._record(RestoreRecord, "GET", "restore")

    @call
    def confirm_held(
        self,
        jobs: Sequence[str] = (),
        ensembles: Sequence[str] = (),
        *,
        everything: bool = False,
        team: str | None = None,
    ) -> Steps[Decided]:
        """For the admin: let held work run, even if it has run since the backup."""
        return self._decide("confirm", jobs, ensembles, everything, team)

    @call
    def cancel_held(
        self,
        jobs: Sequence[str] = (),
        ensembles: Sequence[str] = (),
        *,
        everything: bool = False,
        team: str | None = None,
    ) -> Steps[Decided]:
        """For the admin. `everything` spares the jobs whose runs are still followed."""
        return self._decide("cancel", jobs, ensembles, everything, team)

    def _decide(
        self, verb: str, jobs: Sequence[str], ensembles: Sequence[str], everything: bool, team: str | None
    ) -> Steps[Decided]:
        if everything == bool(jobs or ensembles):  # the hub takes empty lists for all
            raise Refusal.of("required", "jobs", "or ensembles must be named, or else `everything`", "Give one of them")
        body = {"jobs": jobs, "ensembles": ensembles, "team": team or self.team}
        return self._record(Decided, "POST", "restore", verb, body=body)
