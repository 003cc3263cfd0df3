"""The hub's calls about ensembles."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from lowtide.api.ensembles import EnsembleEvents, EnsemblePage, EnsembleRecord, Entry
from lowtide.client.bodies import body_of
from lowtide.client.hub import HubCalls
from lowtide.client.reading import read
from lowtide.client.steps import Steps, call

LARGEST_PAGE_OF_ENSEMBLES = 100


class EnsembleCalls(HubCalls):
    @call
    def submit_ensemble(self, /, **fields: Any) -> Steps[EnsembleRecord]:
        """Submit an ensemble. The fields are those of its file, and its `name` makes it safe to send again."""
        return self._submit(EnsembleRecord, "ensembles", body_of(fields, self.team), [fields.get("name")])

    @call
    def ensemble(self, name: str) -> Steps[EnsembleRecord]:
        return self._record(EnsembleRecord, "GET", "ensembles", name)

    @call
    def ensembles(self, *, limit: int | None = None, ended: bool | None = None) -> Steps[list[EnsembleRecord]]:
        """Newest first, and by default all. `ended` keeps only those that have ended, or only those that have not."""
        query = {"ended": ended}
        return self._listing(EnsemblePage, "ensembles", limit, LARGEST_PAGE_OF_ENSEMBLES, query)

    @call
    def ensemble_events(self, name: str) -> Steps[list[Entry]]:
        """All of an ensemble's decisions, oldest first."""
        events, cursor = list[Entry](), None
        while True:
            page = yield from self._record(EnsembleEvents, "GET", "ensembles", name, "events", cursor=cursor)
            events[:0] = page.events
            if not (cursor := page.next):
                return events

    @call
    def wait_for_ensemble(self, name: str, timeout: float | timedelta | None = None) -> Steps[EnsembleRecord]:
        """As `wait`, for an ensemble."""

        def look(last: EnsembleRecord | None, _hold: float, limit: float) -> Steps[EnsembleRecord]:
            whose = {"team": last.team if last else None}
            answer = yield from self._request("GET", ("ensembles", name), None, whose, limit)
            return read(EnsembleRecord, self._json_in(answer))

        return self._until_over(f"Ensemble {name!r}", look, timeout)

    @call
    def add_to_ensemble(self, name: str, jobs: Sequence[Mapping[str, Any]]) -> Steps[EnsembleRecord]:
        """Add groups of tasks. One that the ensemble has already needs only its `name` and a `count`."""
        return self._record(EnsembleRecord, "POST", "ensembles", name, "jobs", body={"jobs": jobs})

    @call
    def pause_ensemble(self, name: str) -> Steps[EnsembleRecord]:
        """Launch nothing more. Running tasks go on."""
        return self._record(EnsembleRecord, "POST", "ensembles", name, "pause")

    @call
    def resume_ensemble(self, name: str) -> Steps[EnsembleRecord]:
        return self._record(EnsembleRecord, "POST", "ensembles", name, "resume")

    @call
    def cancel_ensemble(self, name: str) -> Steps[EnsembleRecord]:
        """Stop its tasks, and give up its nodes. Its record is kept."""
        return self._record(EnsembleRecord, "DELETE", "ensembles", name)
