"""What befalls a routed service between its schedules."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from lowtide.errors import Conflict, Fault, Refusal, suggest_one_of
from lowtide.messages.traffic import flavour_name
from lowtide.values import Amount, Text
from lowtide_decision_engine.traffic.config import CamelInput, TrafficConfig
from lowtide_decision_engine.traffic.mixes import whole_weights
from lowtide_decision_engine.traffic.schedule import Manual, RoutedService

LIFT = timedelta(minutes=5)


class Override(CamelInput):
    flavour_weights: Annotated[dict[Text, Amount], Field(max_length=100)]


def configured(
    service: RoutedService | None,
    name: str,
    config: TrafficConfig,
    owner: str | None = None,
    *,
    exclusive: bool = False,
) -> RoutedService:
    """The ledger stays as it is, whatever the new rules."""
    service = service or RoutedService(name=name, config=config)
    if exclusive and service.owner not in (None, owner):
        raise Conflict(f"The config of {name} belongs to {service.owner!r}. Choose another name, or delete that one.")
    return service.model_copy(update={"config": config, "owner": owner or service.owner, "is_retired": False})


def retired(service: RoutedService) -> RoutedService:
    return service.model_copy(update={"is_retired": True, "owner": None, "manual": None})


def overridden(service: RoutedService, override: Override, now: datetime) -> RoutedService:
    weights, known = override.flavour_weights, {flavour_name(percent): percent for percent in service.config.energies}

    def fault(message: str, suggestion: str) -> Fault:
        return Fault.of("valid-value", "flavourWeights", message, suggestion)

    if unknown := [name[:100] for name in weights if name not in known]:
        raise Refusal(*(fault(f"{name!r} is not an enabled flavour", suggest_one_of(name, known)) for name in unknown))
    if not any(weights.values()):
        raise Refusal(fault("gives no flavour any weight", "Give weights that add up to 100"))
    mix = whole_weights({percent: weights.get(name, 0) for name, percent in known.items()})
    until = now + timedelta(seconds=service.config.scheduler.valid_for)
    return service.model_copy(update={"manual": Manual(mix=mix, until=until)})


def charged(service: RoutedService, served: Mapping[int, int], now: datetime) -> RoutedService:
    return service.model_copy(update={"ledger": service.ledger.charge(served, service.config.scheduler, now)})


def waited(service: RoutedService, seconds: float, at: datetime) -> RoutedService:
    """The lift counts from the report's own time, so that a repeat does not prolong it."""
    if seconds < service.config.scheduler.max_queue_seconds:
        return service
    return service.model_copy(update={"lifted_until": max(at + LIFT, service.lifted_until or at)})


def is_overtaken(service: RoutedService, now: datetime) -> bool:
    """Whether its schedule must not wait for the timer: the credit has run out, or the throttle must lift."""
    if service.is_retired:
        return False
    if not (schedule := service.schedule):
        return True
    rules = service.config.scheduler
    has_run_out = service.ledger.balance(rules) <= rules.credit_min < schedule.credits.balance
    return has_run_out or (service.is_lifted(now) and schedule.processing.throttle < 1)
