"""The router's settings."""

from pydantic import Field

from lowtide.calls.settings import CallSettings


class RouterSettings(CallSettings):
    call_seconds: float = Field(60, gt=0, le=1500, description="How long a routed request may take, queueing included")
    allow_forced_flavours: bool = Field(
        True, description="Whether a client may choose its flavour; if not, it is ignored"
    )
