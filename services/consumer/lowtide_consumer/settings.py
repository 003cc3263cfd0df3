"""The consumer's settings."""

from pydantic import Field

from lowtide.calls.settings import CallSettings


class ConsumerSettings(CallSettings):
    targets: tuple[str, ...] = Field((), description="One URL for every flavour, or one PRECISION=URL for each")
    calls_at_once: int = Field(
        128, ge=1, le=65535, description="The most calls of one flavour that wait for the target at once"
    )
    drain_seconds: float = Field(25, ge=0, description="How long calls and streams may take to end after SIGTERM")
