"""Where the live carbon services are, and their keys."""

from typing import Literal

from pydantic import Field, HttpUrl, SecretStr, ValidationError, ValidationInfo, field_validator

from lowtide.errors import Fault, Refusal
from lowtide.settings import PREFIX, Settings


class ProviderSettings(Settings):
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

    @field_validator("neso_url", "electricity_maps_url", "watttime_url", "carbon_aware_sdk_url")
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


def _refusal(info: ValidationInfo, message: str, mend: str) -> Refusal:
    """Raised in place of `ValueError`, whose fault would repeat the value, and the value may hold a secret."""
    field = f"{PREFIX}{info.field_name}".upper()
    return Refusal(Fault(rule="valid-value", field=field, message=message, suggestion=mend))
