"""A routed service's state, and how its schedule is made."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import ConfigDict, JsonValue, ValidationInfo, field_validator
from pydantic.alias_generators import to_camel

from lowtide.messages.traffic import TrafficPoint, Weights, flavour_name
from lowtide.values import Instant, Value
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.traffic import throttle
from lowtide_decision_engine.traffic.baselines import BASELINES
from lowtide_decision_engine.traffic.config import TrafficConfig
from lowtide_decision_engine.traffic.floor import hold_floor, most_error, seconds_afforded
from lowtide_decision_engine.traffic.ledger import Ledger
from lowtide_decision_engine.traffic.mixes import Mix, cheapest_mix, error_of
from lowtide_decision_engine.traffic.outlook import Outlook, outlook_for
from lowtide_decision_engine.traffic.policies import POLICIES, Situation


class _Camel(Value):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class WeightedFlavour(_Camel):
    name: str
    precision: int
    weight: int
    carbon_intensity: float


class PolicyInUse(_Camel):
    name: str


class Credits(_Camel):
    balance: float
    velocity: float
    """The change of the balance in a minute, since the last schedule."""
    target: float
    min: float
    max: float
    allowance: float
    """The expected error of these weights."""


class Processing(_Camel):
    throttle: float
    credits_ratio: float
    intensity_ratio: float
    ceilings: dict[str, int]


class Served(_Camel):
    requests: int
    mean_precision: float | None


class Schedule(_Camel):
    flavour_weights: dict[str, int]
    flavours: tuple[WeightedFlavour, ...]
    made_at: Instant
    valid_until: Instant
    avg_precision: float
    policy: PolicyInUse
    credits: Credits
    processing: Processing
    served: Served
    diagnostics: dict[str, JsonValue]

    @property
    def weights(self) -> Weights:
        by_precision = {flavour.precision: flavour.weight for flavour in self.flavours}
        return Weights(by_precision=by_precision, made_at=self.made_at, valid_until=self.valid_until)

    @property
    def point(self) -> TrafficPoint:
        intensity = self.diagnostics.get("carbonNow")
        return TrafficPoint(
            at=self.made_at,
            weights=self.weights.by_precision,
            precision=self.avg_precision,
            balance=self.credits.balance,
            throttle=self.processing.throttle,
            intensity=intensity if isinstance(intensity, int | float) else None,
            requests_so_far=self.served.requests,
            mean_precision_so_far=self.served.mean_precision,
        )


class Manual(Value):
    mix: Mix
    until: Instant


class RoutedService(Value):
    name: str
    config: TrafficConfig
    manual: Manual | None = None
    lifted_until: Instant | None = None
    """Calls have waited too long, so the throttle is off."""
    schedule: Schedule | None = None
    ledger: Ledger = Ledger()
    owner: str | None = None
    """Who sent its config, if they said, so that they can find it again."""
    is_retired: bool = False
    """Its config was deleted. The rest is kept, since debt is never forgiven."""

    @field_validator("ledger")
    @classmethod
    def _has_pace(cls, ledger: Ledger, info: ValidationInfo) -> Ledger:
        """A ledger that was stored without its pace opens with the balance that it showed when last in use."""
        schedule = info.data.get("schedule")
        return ledger.with_pace(schedule.made_at if schedule else None)

    def is_lifted(self, now: datetime) -> bool:
        return bool(self.lifted_until and now < self.lifted_until)


@dataclass(frozen=True)
class Advice:
    """What the grid calls for under one config. It is the slow part, and a slightly older ledger serves for it."""

    config: TrafficConfig
    curve: Curve
    outlook: Outlook
    band: throttle.Band | None
    intensity_ratio: float
    mix: Mix


def advise(service: RoutedService, curve: Curve, now: datetime) -> Advice:
    config, rules = service.config, service.config.scheduler
    outlook = outlook_for(curve, service.ledger, rules, now)
    band = throttle.band_of(rules, outlook.history)
    intensity_ratio = band.ratio(outlook.intensity) if band else 1
    situation = Situation(rules, config.energies, service.ledger.balance(rules), outlook, intensity_ratio)
    if baseline := BASELINES.get(rules.policy):
        mix = baseline(config.energies, now)
    else:
        mix = cheapest_mix(config.energies, POLICIES[rules.policy](situation))
    return Advice(config, curve, outlook, band, intensity_ratio, mix)


def make_schedule(service: RoutedService, curve: Curve, now: datetime, holds_seconds: float) -> Schedule:
    """`holds_seconds` is the time until the next one."""
    return follow_advice(service, advise(service, curve, now), now, holds_seconds)


def follow_advice(service: RoutedService, advice: Advice, now: datetime, holds_seconds: float) -> Schedule:
    """As far as the quality floor allows, by the ledger as it is now."""
    config, ledger, rules, energies = service.config, service.ledger, service.config.scheduler, service.config.energies
    balance, intensity_ratio = ledger.balance(rules), advice.intensity_ratio
    curve, outlook, band = advice.curve, advice.outlook, advice.band
    manual = service.manual
    if manual and now < manual.until and manual.mix.keys() == energies.keys():
        policy, wanted = "manual", manual.mix
    else:
        manual, policy, wanted = None, rules.policy, advice.mix
    mix = hold_floor(wanted, most_error(rules, balance, holds_seconds))
    # If no other follows, it ends with the credit. It does outlive the wait for the next, or routers would fall back.
    valid_seconds = max(min(rules.valid_for, seconds_afforded(rules, balance, error_of(mix))), 1.5 * holds_seconds)
    valid_until = now + timedelta(seconds=valid_seconds)
    is_lifted = service.is_lifted(now)
    share = throttle.throttle(rules, intensity_ratio, balance, is_lifted=is_lifted)
    warnings = [
        throttle.band_warning(band, outlook.history, rules.carbon_target),
        *curve.doubts(rules.carbon_target, now, now),
    ]
    return Schedule(
        flavour_weights={flavour_name(percent): weight for percent, weight in mix.items()},
        flavours=tuple(
            WeightedFlavour(name=flavour_name(percent), precision=percent, weight=mix[percent], carbon_intensity=energy)
            for percent, energy in energies.items()
        ),
        # Routers keep the latest by this time, so it must rise even if two engines' clocks differ.
        made_at=max(now, service.schedule.made_at + timedelta.resolution) if service.schedule else now,
        valid_until=min(valid_until, manual.until) if manual else valid_until,
        avg_precision=round(1 - error_of(mix), 9),
        policy=PolicyInUse(name=policy),
        credits=Credits(
            balance=balance,
            velocity=_velocity(service.schedule, balance, now),
            target=rules.target_error,
            min=rules.credit_min,
            max=rules.credit_max,
            allowance=round(error_of(mix), 9),
        ),
        processing=Processing(
            throttle=share,
            credits_ratio=throttle.credits_ratio(rules, balance),
            intensity_ratio=intensity_ratio,
            ceilings=throttle.ceilings({str(name): each for name, each in config.components.items()}, share),
        ),
        served=Served(requests=ledger.requests, mean_precision=ledger.mean_precision),
        diagnostics={
            "carbonNow": outlook.intensity,
            "carbonNext": None if outlook.intensity is None else float(outlook.carbon[1]),
            "carbonSource": curve.source,
            "synthetic": curve.synthetic,
            "heldByFloor": mix != wanted,
            "throttleLifted": is_lifted,
            "warnings": [warning for warning in warnings if warning],
        },
    )


def _velocity(last: Schedule | None, balance: float, now: datetime) -> float:
    if not last or now <= last.made_at:
        return 0
    return (balance - last.credits.balance) / ((now - last.made_at) / timedelta(minutes=1))
