"""The hub's own settings."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from lowtide.messages.runs import ClusterMode
from lowtide.settings import Settings
from lowtide_hub.admission.submission import ClusterRules
from lowtide_hub.scheduling.timing import GateRules


class HubSettings(Settings):
    engine_patience_seconds: float = Field(
        60, ge=0, description="How long an unplanned job waits for a lost decision engine; at most two slots"
    )
    validators: tuple[str, ...] = Field(
        (), description="Your own validators by entry point, and any built-in, in order"
    )
    preparers: tuple[str, ...] = Field((), description="The same for preparers")
    keep_logs_days: float = Field(30, gt=0, le=36500, description="For which an ended job's output is kept")
    keep_events_days: float = Field(90, gt=0, le=36500, description="The same for a job's or an ensemble's history")
    max_outbox_events: int = Field(1_000_000, gt=0, description="Kept for an absent broker; past it, the oldest go")
    max_waiting_jobs: int = Field(200_000, gt=0, description="Past it, a submission is answered with 429")
    max_cluster_size: int = Field(1024, ge=1, le=100_000, description="The most containers in one job")
    image_modes: dict[str, Annotated[tuple[ClusterMode, ...], Field(min_length=1)]] = Field(
        {}, description='The cluster modes that images allow, as in {"legacy/*": ["single-node"]}'
    )

    @property
    def slot(self) -> timedelta:
        return timedelta(seconds=self.slot_seconds)

    @property
    def gate_rules(self) -> GateRules:
        patience = timedelta(seconds=min(self.engine_patience_seconds, 2 * self.slot_seconds))
        return GateRules(self.slot, self.margin, patience, self.wait_percent_per_hour)

    @property
    def cluster_rules(self) -> ClusterRules:
        return ClusterRules(self.max_cluster_size, self.image_modes)
