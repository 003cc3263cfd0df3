"""The hub's calls about what has happened: reports, closed months and the audit log."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal

from lowtide.api.audit import AuditPage, AuditRecord
from lowtide.api.jobs import LARGEST_PAGE
from lowtide.api.months import CloseResult, Months
from lowtide.api.reports import CUT_SHORT, USUAL_SPLIT, ReportRecord
from lowtide.client.hub import HubCalls
from lowtide.client.service import Query
from lowtide.client.steps import Steps, call
from lowtide.errors import Unavailable

When = date | str | None
"""A time needs a zone, and a date starts at midnight in UTC."""


class ReportCalls(HubCalls):
    @call
    def report(
        self,
        *,
        by: Sequence[str] = USUAL_SPLIT,
        period: str = "month",
        since: When = None,
        until: When = None,
        team: str | None = None,
    ) -> Steps[ReportRecord]:
        """The sums of the receipts of the jobs that ended from `since` and before `until`. A team gets its own."""
        return self._record(ReportRecord, "GET", "report", by=_listed(by), period=period, **_scope(since, until, team))

    @call
    def export_report(
        self,
        form: Literal["json", "csv", "html"],
        *,
        by: Sequence[str] = USUAL_SPLIT,
        period: str = "month",
        since: When = None,
        until: When = None,
        team: str | None = None,
    ) -> Steps[bytes]:
        """The same as a file, byte for byte as the hub issues it."""
        query = _scope(since, until, team) | {"by": _listed(by), "period": period, "format": form}
        return (yield from self._request("GET", ("report",), None, query)).content

    @call
    def export_runs(self, *, since: When = None, until: When = None, team: str | None = None) -> Steps[bytes]:
        """Every line of those receipts as CSV, for an auditor to recompute."""
        content = (yield from self._request("GET", ("report", "runs"), None, _scope(since, until, team))).content
        if content.rstrip().endswith(f'\n"{CUT_SHORT}"'.encode()):  # a proxy may have ended the broken reply cleanly
            raise Unavailable("The hub failed partway through the export, so nothing was written. Try again.")
        return content

    @call
    def months(self) -> Steps[Months]:
        """Which months are closed, and which are open."""
        return self._record(Months, "GET", "report", "months")

    @call
    def close_month(self, month: str) -> Steps[CloseResult]:
        """For the admin: freeze a month, as in `2030-01`, for good. A large one needs a longer `timeout`."""
        return self._record(CloseResult, "POST", "report", "months", month, "close")

    @call
    def audit(
        self,
        *,
        subject: str | None = None,
        action: str | None = None,
        actor: str | None = None,
        since: When = None,
        until: When = None,
        team: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Steps[AuditPage]:
        """Who changed what, newest first, and by default all. If `limit` left some out, `next` is their `cursor`."""
        query = _scope(since, until, team) | {"subject": subject, "action": action, "actor": actor}
        entries = list[AuditRecord]()
        while (left := LARGEST_PAGE if limit is None else min(LARGEST_PAGE, limit - len(entries))) > 0:
            page = yield from self._record(AuditPage, "GET", "audit", limit=left, cursor=cursor, **query)
            entries += page.entries
            if not (cursor := page.next):
                break
        return AuditPage.model_construct(entries=tuple(entries), next=cursor)


def _scope(since: When, until: When, team: str | None) -> dict[str, Query]:
    return {"from": _as_text(since), "to": _as_text(until), "team": team}


def _as_text(when: When) -> str | None:
    if isinstance(when, datetime):
        return when.isoformat()
    return f"{when.isoformat()}T00:00:00Z" if isinstance(when, date) else when


def _listed(by: Sequence[str]) -> str:
    return by if isinstance(by, str) else ",".join(by)
