"""Summarises each routed service's recent history, for the hub's dashboard."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import ValidationError

from lowtide.clock import Clock
from lowtide.messages.traffic import ReadTraffic, ServiceTraffic, TrafficPoint, TrafficRead
from lowtide_decision_engine.traffic.ledger import Ledger
from lowtide_decision_engine.traffic.service.evaluating import SCHEDULES_TO_A_POINT
from lowtide_decision_engine.traffic.service.storage import ServiceStorage
from lowtide_decision_engine.traffic.store import history, services

MOST_SERVICES = 50
LEEWAY_SECONDS = 3


async def read_traffic(
    storage: ServiceStorage, clock: Clock, every_seconds: float, request: ReadTraffic
) -> TrafficRead:
    silence = timedelta(seconds=(SCHEDULES_TO_A_POINT + 1) * every_seconds + LEEWAY_SECONDS)
    names, told = await storage.names(), []
    async with storage.reading() as connection:
        for name in names[:MOST_SERVICES]:
            try:
                service = await services.find(connection, name)
            except ValidationError:  # the evaluator logs it, and it must hide no other
                continue
            if not service:
                continue
            rules, schedule = service.config.scheduler, service.schedule
            points = await history.since(connection, name, request.since, silence)
            if schedule and schedule.made_at + silence > request.since:
                points = [*(each for each in points if each.at < schedule.made_at), schedule.point]
            if points and points[-1].at + silence < clock():
                points[-1] = history.before_gap(points[-1], silence)
            known = points or ([schedule.point] if schedule else [])
            requests, mean_precision, counted_since = _served(service.ledger, known, request.since)
            warnings = schedule.diagnostics.get("warnings") if schedule else None
            told.append(
                ServiceTraffic(
                    name=name,
                    policy=schedule.policy.name if schedule else rules.policy,
                    target_precision=1 - rules.target_error,
                    credit_min=rules.credit_min,
                    credit_max=rules.credit_max,
                    requests=requests,
                    mean_precision=mean_precision,
                    counted_since=counted_since,
                    warnings=tuple(map(str, warnings)) if isinstance(warnings, list) else (),
                    history=tuple(points),
                )
            )
    if told and len(names) > MOST_SERVICES:
        cut = f"Only the first {MOST_SERVICES} of {len(names)} services are shown."
        told[0] = told[0].model_copy(update={"warnings": (cut, *told[0].warnings)})
    return TrafficRead(services=tuple(told))


def _served(
    ledger: Ledger, points: Sequence[TrafficPoint], since: datetime
) -> tuple[int, float | None, datetime | None]:
    """The requests of the period, their mean precision, and when the count begins."""
    first = next((each for each in points if each.requests_so_far is not None), None)
    if not first or not ledger.first_at or ledger.first_at >= since:
        return ledger.requests, ledger.mean_precision, ledger.first_at
    before = first.requests_so_far or 0
    requests, precision_sum = (
        ledger.requests - before,
        ledger.precision_sum - before * (first.mean_precision_so_far or 0),
    )
    return (requests, round(precision_sum / requests, 6), first.at) if requests > 0 else (0, None, first.at)
