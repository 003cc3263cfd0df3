"""The operator's settings."""

from datetime import timedelta
from typing import Literal

from pydantic import Field

from lowtide import __version__
from lowtide.settings import Settings


class OperatorSettings(Settings):
    context: str | None = Field(
        None, description="The kubeconfig context. By default its own Pod's, or the current one"
    )
    cluster_name: str | None = Field(None, description="The hub's name for this cluster, if no dispatcher can tell")
    lease_namespace: str = Field(
        "default", description="Of the Lease by which replicas choose the one that acts; the chart sets its own"
    )
    lease_seconds: int = Field(15, ge=2, le=600, description="How long a replica waits for a silent leader")
    resync_seconds: float = Field(5, ge=0.1, description="How often it compares everything, besides on each change")
    observe_only: bool = Field(False, description="Hold no Job or Workload, and only say what would have been saved")
    multikueue_dispatcher: bool = Field(True, description="Nominate workers for MultiKueue; false if another does")
    image: str = Field(f"lowtide:{__version__}", description="Of routers and consumers")
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] = Field("IfNotPresent", description="For that image")
    image_pull_secrets: tuple[str, ...] = Field((), description="For that image, in each routed service's namespace")
    scaler_prometheus_url: str = Field(
        "http://lowtide-prometheus.lowtide.svc:9090",
        description="Where KEDA asks for request rates; `none` for nowhere",
    )
    monitor_labels: dict[str, str] = Field({}, description="Put on ServiceMonitors, for your Prometheus to select")

    @property
    def adoption_seconds(self) -> float:
        """How often adopted Jobs are looked at: several times in a slot, however short that is."""
        return min(self.resync_seconds, self.slot_seconds / 4)

    @property
    def lapse_margin(self) -> timedelta:
        """How long before its latest start a hold lapses. One pass is added, since the next may be too late."""
        return self.margin + timedelta(seconds=self.adoption_seconds)
