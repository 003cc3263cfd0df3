"""What the hub answers to a person who signs in."""

from typing import Annotated

from pydantic import AfterValidator, Field

from lowtide.addresses import is_protected
from lowtide.values import Instant, Value


def _protected_url(url: str) -> str:
    if not is_protected(url) or "#" in url:
        raise ValueError("must be an https URL; write it as https://HOST/PATH, as plain http is only for loopback")
    return url


ProtectedUrl = Annotated[str, Field(max_length=2000), AfterValidator(_protected_url)]


class DeviceStart(Value):
    """As in RFC 8628."""

    device_code: str
    user_code: str
    verification_uri: ProtectedUrl
    verification_uri_complete: ProtectedUrl | None = None
    expires_in: float = Field(gt=0)
    interval: float = Field(5, ge=0)


class Pending(Value):
    slow_down: bool


class Login(Value):
    token: str = Field(description="A session")
    expires_at: Instant
    user: str
    is_admin: bool
    is_auditor: bool
    teams: tuple[str, ...]
