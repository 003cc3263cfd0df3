"""A TrafficSchedule's status. It is also the operator's only memory, of the last ceilings and when they run out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import AwareDatetime

from lowtide.kube.kinds import Manifest
from lowtide.pods import Fragment
from lowtide_operator.conditions import Condition, conditions
from lowtide_operator.kinds import BROKER_KEY, BROKER_SECRET
from lowtide_operator.traffic.ceilings import Lift, in_force, why_lifted
from lowtide_operator.traffic.discovery import ENABLED, PARENT, PRECISION, Routed
from lowtide_operator.traffic.mesh import mesh_condition
from lowtide_operator.traffic.objects import Platform
from lowtide_operator.traffic.resources import TrafficSchedule
from lowtide_operator.traffic.unused import unused_fields


class Weighted(Fragment):
    precision: int
    weight: int
    emissions: float


class EngineSchedule(Fragment):
    """One of the decision engine's schedules, as a status shows it."""

    flavours: tuple[Weighted, ...]
    active_policy: str
    valid_until: AwareDatetime
    credit_balance: float
    credit_velocity: float
    processing_throttle: float
    carbon_ceilings: dict[str, int]
    carbon_forecast_now: float | None = None
    carbon_forecast_next: float | None = None
    credit_target: float | None = None
    credit_min: float | None = None
    credit_max: float | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of_schedule(cls, schedule: Manifest) -> "EngineSchedule":
        diagnostics, ledger, processing = schedule["diagnostics"], schedule["credits"], schedule["processing"]
        now, later = (
            None if (g := diagnostics.get(key)) is None else round(g, 1) for key in ("carbonNow", "carbonNext")
        )
        return cls(
            flavours=tuple(Weighted(**each, emissions=each["carbonIntensity"]) for each in schedule["flavours"]),
            active_policy=schedule["policy"]["name"],
            valid_until=schedule["validUntil"],
            credit_balance=round(ledger["balance"], 4),
            credit_velocity=round(ledger["velocity"], 4),
            processing_throttle=round(processing["throttle"], 4),
            carbon_ceilings=processing["ceilings"],
            carbon_forecast_now=now,
            carbon_forecast_next=later,
            credit_target=ledger["target"],
            credit_min=ledger["min"],
            credit_max=ledger["max"],
            warnings=tuple(f"{each}." for each in diagnostics.get("warnings", ())),
        )


@dataclass(frozen=True)
class Answer:
    reading: EngineSchedule | None = None
    outage: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class ServiceState:
    """How one routed service stands."""

    routed: Routed
    answer: Answer
    reading: EngineSchedule | None
    lifted: Condition
    ceilings: dict[str, int]

    @classmethod
    def of(cls, routed: Routed, answer: Answer, now: datetime) -> "ServiceState":
        schedule, reading = routed.schedule, answer.reading
        last = {each["name"]: each for each in schedule.status.get("services", ())}.get(routed.name, {})
        if not reading and routed.flavours and "validUntil" in last:
            reading = EngineSchedule.model_validate(last)
        lifted = why_lifted(reading.valid_until if reading else None, Lift.of(schedule, now), now)
        asked = reading.carbon_ceilings if reading and not lifted.holds else {}
        return cls(routed, answer, reading, lifted, in_force(schedule, asked))

    @property
    def shown(self) -> Manifest:
        reading = self.reading.model_dump(mode="json", by_alias=True, exclude_none=True) if self.reading else {}
        return reading | {"effectiveReplicaCeilings": self.ceilings}


def status_of(
    schedule: TrafficSchedule,
    states: Sequence[ServiceState],
    platform: Platform,
    now: datetime,
    *,
    has_broker_secret: bool,
    failures: Sequence[str],
) -> Manifest:
    """A schedule's status. At its top is the first of its services, which is usually its only one."""
    needs = list(_needs(states, has_broker_secret, failures))
    ready = next((each._replace(type="Ready") for each in needs if not each.holds), None)
    unused = unused_fields(schedule.spec, [each for state in states for each in state.routed.flavours], platform)
    readings = [each.reading for each in states if each.reading]
    found = [
        ready or Condition("Ready", True, "Reconciled", "Every object is as it should be."),
        *needs,
        *sorted((each.lifted for each in states), key=lambda each: not each.holds)[:1],
        mesh_condition([each.routed for each in states if each.routed.service]),
        *_add_ons(platform),
        _condition("FieldsHonoured", "NoEffect", unused, "Every field that is set is in use."),
        *([_carbon_known(readings)] if readings else ()),
    ]
    lift, generation = Lift.of(schedule, now), schedule.metadata.generation
    return {
        **(states[0].shown if states else {}),
        **({"lift": lift.record} if lift else {}),
        "services": [{"name": each.routed.name, **each.shown} for each in states],
        "routingEvaluator": "router",
        "warnings": list(dict.fromkeys([*(warning for each in readings for warning in each.warnings), *unused])),
        "observedGeneration": generation,
        "conditions": conditions(found, schedule.status, generation, now),
    }


def _condition(kind: str, reason: str, faults: Sequence[str], all_well: str) -> Condition:
    return Condition(kind, not faults, reason if faults else kind, " ".join(dict.fromkeys(faults)) or all_well)


def _carbon_known(readings: Sequence[EngineSchedule]) -> Condition:
    blind = [each for each in readings if each.carbon_forecast_now is None]
    faults = [warning for each in blind for warning in each.warnings]
    if blind:
        faults.append("Traffic cannot follow the grid. Check spec.scheduler.carbonTarget and the engine's sources.")
    return _condition("CarbonKnown", "NoCarbon", faults, "The engine knows the grid's intensity.")


def _needs(states: Sequence[ServiceState], has_broker_secret: bool, failures: Sequence[str]) -> Iterator[Condition]:
    flaws = [f"{flaw}." for each in states for flaw in each.routed.flaws]
    flaws += [
        f"No Deployment has {PRECISION} and {PARENT}={each.routed.name}." for each in states if not each.routed.flavours
    ]
    yield _condition("FlavoursFound", "BadFlavours", flaws, "Every Deployment with a precision is a flavour.")
    refusals = [f"{each.routed.name}: {each.answer.refusal}" for each in states if each.answer.refusal]
    aliases = [
        f"The name {each.routed.name} is taken in the engine, so this cluster's is {each.routed.key}."
        for each in states
        if each.routed.alias
    ]
    accepted = " ".join(["The decision engine has refused nothing.", *aliases])
    yield _condition("ConfigAccepted", "Refused", refusals, accepted)
    outages = [each.answer.outage for each in states if each.answer.outage]
    yield _condition("EngineReachable", "Unreachable", outages, "The decision engine answers.")
    unlabelled = (
        f"It governs no Service. Label one {ENABLED}=true, and list it in spec.services if there are several schedules."
    )
    yield _condition(
        "ServiceFound", "NoService", [] if any(s.routed.service for s in states) else [unlabelled], "It has one."
    )
    missing = (
        f"Routers and consumers need the Secret {BROKER_SECRET} here, with RabbitMQ's URL under {BROKER_KEY!r}. "
        "The chart makes it for each of its brokerNamespaces."
    )
    yield _condition("BrokerSecretFound", "NoBrokerSecret", [] if has_broker_secret else [missing], "It is there.")
    yield _condition("Applied", "ApplyFailed", failures, "The API server took every object.")


def _add_ons(platform: Platform) -> Iterator[Condition]:
    if platform.has_keda:
        yield Condition("Autoscaling", True, "KEDA", "KEDA scales within the ceilings.")
    else:
        yield Condition(
            "Autoscaling", False, "NotInstalled", "KEDA is not installed, so nothing scales or is throttled."
        )
    if platform.has_monitors:
        yield Condition(
            "Monitoring", True, "PrometheusOperator", "A ServiceMonitor covers the router and the consumer."
        )
    else:
        message = "The Prometheus Operator is not installed, so there is no ServiceMonitor."
        yield Condition("Monitoring", False, "NotInstalled", message)
