"""The router's settings."""

from pydantic import Field

from lowtide.calls.settings import CallSettings
from lowtide.settings import MIB


class RouterSettings(CallSettings):
    max_call_bytes: int = Field(8 * MIB, gt=0, le=15 * MIB, description="The largest routed request")
    call_seconds: float = Field(
        60, gt=0, le=1500, description="How long a routed request may wait for its reply to begin, queueing included"
    )
    stream_idle_seconds: float = Field(60, gt=0, description="How long a streamed reply may pass on nothing")
    allow_forced_flavours: bool = Field(
        True, description="Whether a client may choose its flavour; if not, it is ignored"
    )
