"""A routed service's config, in k8s-carbonrouter's spelling."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from lowtide.messages.traffic import DEFAULT_MOST_REPLICAS, FULL_PRECISION
from lowtide.values import Amount, Count, Input, Positive, Text

Policy = Literal["p100", "credit-greedy", "forecast-aware", "forecast-aware-global", "round-robin", "random"]
Component = Literal["router", "consumer", "target"]
COMPONENTS = get_args(Component)


class CamelInput(Input):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


def _level(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"[pP](\d{1,2}|100)", value.strip()):
        return value.strip().lower()
    try:
        if not isinstance(value, bool) and 0 <= (number := float(str(value))) < 1e6:
            return number
    except ValueError:
        pass
    raise ValueError("is not an intensity; give g/kWh such as 150, or a percentile of the zone's history such as p20")


def _as_percent(precision: float) -> float:
    """Kept as a share, so that a stored config reads back the same."""
    percent = precision if precision > 1 else precision * 100
    if not 1 <= round(percent) <= FULL_PRECISION or abs(percent - round(percent)) > 1e-6:
        raise ValueError("is not a whole percent from 1 to 100; write it as in 50 or 0.5")
    return round(percent) / 100


Level = Annotated[float | str, BeforeValidator(_level)]
Share = Annotated[Amount, Field(le=1)]


class Scheduler(CamelInput):
    target_error: Share = 0.15
    credit_min: float = Field(-1, le=0, ge=-1e6)
    credit_max: Annotated[Amount, Field(le=1e6)] = 1
    credit_window: Annotated[Positive, Field(ge=1, le=31 * 86400)] = 28800
    credit_sensitivity: Annotated[Positive, Field(ge=1e-6, le=1e6)] = 0.33
    policy: Policy = "forecast-aware"
    valid_for: Annotated[Positive, Field(ge=1, le=86400)] = 60
    carbon_target: Annotated[Text, Field(min_length=1, max_length=253)] = "national"
    throttle_min: Share = 0.05
    throttle_intensity_floor: Level = 150.0
    throttle_intensity_ceiling: Level = 350.0
    max_queue_seconds: Positive = 5
    # Accepted with a warning, so that k8s-carbonrouter's configs carry over.
    carbon_cache_ttl: float = Field(300, alias="carbonCacheTTL")
    evaluator: Text | None = None
    discovery_interval: float | None = None
    carbon_timeout: float | None = None

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.credit_min == self.credit_max:
            raise ValueError("creditMin and creditMax are both 0; leave some room between them")
        low, high = self.throttle_intensity_floor, self.throttle_intensity_ceiling
        if type(low) is type(high) and float(str(low).lstrip("p")) >= float(str(high).lstrip("p")):
            raise ValueError("throttleIntensityFloor is not under throttleIntensityCeiling; lower the floor")
        return self


class Flavour(CamelInput):
    name: Text | None = Field(None, description="Ignored: a flavour is named for its precision")
    precision: Annotated[Positive, AfterValidator(_as_percent)]
    carbon_intensity: Amount | None = Field(None, description="Its energy for each request. By default, its precision")
    enabled: bool = True
    annotations: dict[str, Text] = {}

    @property
    def percent(self) -> int:
        return round(self.precision * 100)


class Replicas(CamelInput):
    min_replicas: Count = 1
    max_replicas: Count = Field(DEFAULT_MOST_REPLICAS, description="By default 10, or minReplicas if that is more")

    @model_validator(mode="before")
    @classmethod
    def _fill_in_a_bound(cls, given: object) -> object:
        """A bound that is left out gives way to the one that is given."""
        match given:
            case {"minReplicas": int(least), **others} if not others:
                return {"minReplicas": least, "maxReplicas": max(least, DEFAULT_MOST_REPLICAS)}
            case {"maxReplicas": 0, **others} if not others:
                return {"minReplicas": 0, "maxReplicas": 0}
        return given

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.min_replicas > self.max_replicas:
            raise ValueError("minReplicas is above maxReplicas; lower it")
        return self


class TrafficConfig(CamelInput):
    scheduler: Scheduler = Scheduler()
    flavours: tuple[Flavour, ...] = Field((Flavour(precision=1),), max_length=100)
    components: dict[Component, Replicas] = {}

    @model_validator(mode="after")
    def _can_keep_its_floor(self) -> Self:
        enabled = [flavour for flavour in self.flavours if flavour.enabled]
        if len({flavour.percent for flavour in self.flavours}) < len(self.flavours):
            raise ValueError("two flavours have the same precision; keep one of them")
        if not enabled or 1 - max(flavour.precision for flavour in enabled) > self.scheduler.target_error + 1e-9:
            raise ValueError("no enabled flavour is precise enough for targetError; add one, such as precision 100")
        if len({flavour.carbon_intensity is None for flavour in enabled}) > 1:
            raise ValueError("only some flavours have a carbonIntensity; give it for all, or for none")
        return self

    @property
    def energies(self) -> dict[int, float]:
        """Of each enabled flavour, by percent of precision, the most precise first."""
        enabled = sorted((each for each in self.flavours if each.enabled), key=lambda each: -each.percent)
        return {
            each.percent: each.precision if each.carbon_intensity is None else each.carbon_intensity for each in enabled
        }
