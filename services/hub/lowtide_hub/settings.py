"""The hub's own settings."""

from datetime import timedelta

from pydantic import Field

from lowtide.settings import Settings


class HubSettings(Settings):
    engine_patience_seconds: float = Field(
        60, ge=0, description="How long an unplanned job waits for a lost decision engine; at most two slots"
    )

    @property
    def slot(self) -> timedelta:
        return timedelta(seconds=self.slot_seconds)

    @property
    def engine_patience(self) -> timedelta:
        return timedelta(seconds=min(self.engine_patience_seconds, 2 * self.slot_seconds))
