"""Settings that several services share. Each service adds its own in a subclass."""

import os
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from lowtide.errors import Fault, Refusal
from lowtide.files.documents import read_document
from lowtide.parsing import fault_from
from lowtide.values import Amount

PREFIX = "LOWTIDE_"
MIB = 1 << 20


class Settings(BaseSettings):
    """Each field is `LOWTIDE_NAME` in the environment, and `name` in the config file. The environment wins."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, extra="ignore", frozen=True, allow_inf_nan=False
    )

    url: str | None = Field(None, description="The hub's address, for clients")
    engine_url: str | None = Field(None, description="The decision engine's address, for clients")
    token: SecretStr | None = Field(None, description="The admin token")
    metrics_token: SecretStr | None = Field(None, description="Opens the names in `/metrics`, and nothing else")
    data_dir: Path = Field(
        default_factory=lambda: user_data_path("lowtide"),
        description="Database, token and spool; by default `~/.local/share/lowtide`",
    )
    database_url: SecretStr | None = Field(None, description="PostgreSQL; unset, SQLite in the data folder")
    amqp_url: SecretStr | None = Field(None, description="RabbitMQ; unset, a bus within the process")
    redis_url: SecretStr | None = Field(None, description="Redis; unset, a cache within the process")
    slot_seconds: float = Field(300, ge=1, le=86400, description="The planning step")
    margin_slots: int = Field(2, ge=0, le=4032, description="Slots kept free before a deadline")
    wait_percent_per_hour: Amount = Field(0.1, description="The price of waiting, as a share of a job's own carbon")
    carbon_price: Amount = Field(100, description="The most that a tonne saved may cost, in the fleet's currency")
    max_body_bytes: int = Field(MIB, gt=0, description="The largest body of a job or a config")
    max_nesting: int = Field(64, gt=0, le=200, description="The deepest nesting of a document")
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least that is logged")
    log_format: Literal["auto", "json", "text"] = Field("auto", description="`auto` is text on a terminal, else JSON")

    @property
    def margin(self) -> timedelta:
        return timedelta(seconds=self.margin_slots * self.slot_seconds)

    @property
    def tick_seconds(self) -> float:
        """How often loops that must be punctual look at the world."""
        return min(1.0, self.slot_seconds / 4)

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            raise Refusal(*(_as_setting(fault_from(problem)) for problem in error.errors())) from None
        except SettingsError as error:
            raise Refusal.of(
                "valid-value", "", str(error), "Write the value as JSON", source="the environment"
            ) from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        from_files = read_config_file() | _read_secret_files(settings_cls.model_fields)
        return init_settings, env_settings, InitSettingsSource(settings_cls, from_files)


def read_config_file() -> dict[str, object]:
    """The JSON or YAML file that `LOWTIDE_CONFIG` names. A key may be spelled as its environment variable."""
    if not (name := os.environ.get(f"{PREFIX}CONFIG")):
        return {}
    document = read_document(Path(name))
    if not isinstance(document, dict):
        raise Refusal.of("valid-value", "", "is not a map of settings", "Write `slot_seconds: 60`", source=name)
    return {str(key).upper().removeprefix(PREFIX).lower(): value for key, value in document.items()}


def _read_secret_files(names: Iterable[str]) -> dict[str, object]:
    """`LOWTIDE_NAME_FILE` names a file that holds the value, as Docker and Kubernetes hand out secrets."""
    values: dict[str, object] = {}
    for name in names:
        variable = f"{PREFIX}{name.upper()}_FILE"
        if path := os.environ.get(variable):
            try:
                values[name] = Path(path).read_text().strip()
            except OSError as error:
                message = f"{path} cannot be read: {error.strerror}"
                raise Refusal.of("readable", variable, message, "Check the path") from None
    return values


def _as_setting(fault: Fault) -> Fault:
    return fault.model_copy(update={"field": PREFIX + fault.field.upper() if fault.field else ""})
