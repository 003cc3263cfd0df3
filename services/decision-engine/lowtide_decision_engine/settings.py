"""The decision engine's settings."""

import os
import re
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, HttpUrl, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import NoDecode

from lowtide.errors import Refusal
from lowtide.settings import MIB, PREFIX, Settings
from lowtide.values import Amount, shaped_like

_NOT_A_NAMESPACE = "is not a namespace's name; use up to 63 lower-case letters, digits and '-'"
Namespace = Annotated[str, shaped_like(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", _NOT_A_NAMESPACE)]


class EngineSettings(Settings):
    neso_url: str = Field("https://api.carbonintensity.org.uk", description="The UK Carbon Intensity API")
    electricity_maps_url: str = Field(
        "https://api.electricitymaps.com/v4", description="Electricity Maps, with the API's version"
    )
    electricity_maps_token: SecretStr | None = Field(None, description="The key for Electricity Maps")
    electricity_maps_scope: Literal["life-cycle", "direct"] = Field(
        "life-cycle", description="Which emissions Electricity Maps counts: `life-cycle` or `direct`"
    )
    watttime_url: str = Field("https://api.watttime.org", description="WattTime, without `/v3`")
    watttime_username: str | None = Field(None, description="The WattTime account")
    watttime_password: SecretStr | None = Field(None, description="That account's password")
    carbon_aware_sdk_url: str | None = Field(None, description="Your Carbon Aware SDK server")
    carbon_aware_sdk_signal: Literal["average", "marginal"] | None = Field(
        None, description="What that server's backend measures: `average` or `marginal`"
    )
    carbon_aware_sdk_scope: Literal["life-cycle", "direct"] | None = Field(
        None, description="Which emissions that backend counts: `life-cycle` or `direct`"
    )
    carbon_timeout_seconds: float = Field(
        10, gt=0, le=300, description="The time limit of one request to a carbon service"
    )
    carbon: Annotated[tuple[Path, ...], NoDecode] = Field(
        (), description="Carbon files, separated by `,` or `:`, that serve every zone; no service is then called"
    )
    prices: Annotated[tuple[Path, ...], NoDecode] = Field(
        (), description="Files of electricity prices per MWh, in the same forms, and read with the same settings"
    )
    carbon_from: date | None = Field(None, description="A date in those files to treat as today")
    carbon_date_order: Literal["dmy", "mdy"] | None = Field(None, description="How they mean 03/04: `dmy` or `mdy`")
    carbon_decimal: Literal[".", ","] | None = Field(None, description="Their decimal mark, where that is unclear")
    carbon_timezone: str | None = Field(None, description="The IANA zone of their times that have no offset")
    carbon_sources: dict[str, tuple[str, ...]] = Field(
        {}, description='The services to ask, in order, as in {"GB": ["neso"], "CAL": ["watttime:CAISO_NORTH"]}'
    )
    carbon_cache_seconds: float = Field(300, ge=1, le=86400, description="How often each zone is fetched")
    carbon_stale_seconds: float = Field(
        3 * 3600, ge=1, le=7 * 86400, description="The age at which a service's answer is no longer planned on"
    )
    carbon_zero_hours: float = Field(
        6, gt=0, le=8784, description="The longest run of zeros that needs no other sign of life"
    )
    carbon_history_days: float = Field(45, ge=1, le=3660, description="How long the services' readings are kept")
    expected_load_percent: float = Field(
        100, ge=0, le=200, description="How much of the recent load plans expect to keep arriving; 0 expects none"
    )
    plan_seconds: float = Field(10, gt=0, le=3600, description="The time limit of one solve")
    migration_allowed: bool = Field(True, description="Whether a job may run away from its data")
    migration_penalty_g: Amount = Field(100, description="What any such move costs")
    network_g_per_gb: dict[str, dict[str, Amount]] = Field(
        {}, description='The routes by which data may move, and what each costs, as in {"kr": {"jp": 2}}'
    )
    horizon_days: float = Field(7, ge=1, le=366, description="The furthest that a plan looks ahead")
    horizon_slots: int = Field(4032, ge=1, le=100_000, description="The same in slots; the lesser one holds")
    max_problem_bytes: int = Field(64 * MIB, gt=0, description="The largest placement problem")
    max_problem_jobs: int = Field(100_000, gt=0, description="The most jobs in a placement problem")
    max_problem_regions: int = Field(100, gt=0, description="The most regions in a placement problem")
    max_problem_slots: int = Field(4032, gt=0, description="The most slots in a placement problem")
    evaluate_seconds: float = Field(15, ge=0.1, le=3600, description="How often a routed service gets a new schedule")
    broker_namespaces: tuple[Namespace, ...] = Field(
        (), description='Namespaces whose routers and consumers have their own virtual host, as in ["shop"]'
    )
    prometheus_url: str | None = Field(
        None, description="Prometheus, to charge ledgers from as well as from consumers' reports"
    )

    @field_validator("neso_url", "electricity_maps_url", "watttime_url", "carbon_aware_sdk_url", "prometheus_url")
    @classmethod
    def _base_url(cls, text: str | None, info: ValidationInfo) -> str | None:
        if text is None:
            return None
        try:
            url = HttpUrl(text)
        except ValidationError:
            raise _refusal(info, "is not an HTTP address", "Write it as in https://carbon.example.org") from None
        if url.username or url.password or url.query is not None or url.fragment is not None:
            raise _refusal(info, "holds a login, a query or a fragment", "Give only the scheme, host, port and path")
        return str(url).rstrip("/")

    @field_validator("electricity_maps_token", "watttime_password", mode="before")
    @classmethod
    def _text(cls, secret: object, info: ValidationInfo) -> object:
        if not isinstance(secret, str | SecretStr | None):
            raise _refusal(info, "must be text", "Put the value in quotes")
        return secret

    @field_validator("electricity_maps_token")
    @classmethod
    def _fit_for_a_header(cls, token: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        text = token.get_secret_value().strip() if token else ""
        if not (text.isascii() and text.isprintable()):
            raise _refusal(info, "holds characters that no key has", "Copy the key again")
        return SecretStr(text) if text else None

    @field_validator("carbon", "prices", mode="before")
    @classmethod
    def _several(cls, given: object) -> object:
        """A file whose own name has a separator in it is still one file."""
        if isinstance(given, str) and not os.path.isfile(given):  # noqa: PTH113 (`Path` raises on a long list of names)
            return [part.strip() for part in re.split("[,:]", given) if part.strip()]
        return [given] if isinstance(given, str | Path) else given or ()

    @property
    def longest_zero_run(self) -> timedelta:
        return timedelta(hours=self.carbon_zero_hours)


def _refusal(info: ValidationInfo, message: str, suggestion: str) -> Refusal:
    """Raised in place of `ValueError`, whose fault would repeat the value, and the value may hold a secret."""
    return Refusal.of("valid-value", f"{PREFIX}{info.field_name}".upper(), message, suggestion)
