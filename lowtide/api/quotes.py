"""What would happen to a job if it were submitted now."""

from lowtide.messages.planning import Alternative, Part
from lowtide.resources import Resources
from lowtide.values import Instant, Value


class QuotedResources(Value):
    per_container: Resources
    total: Resources


class Quote(Value):
    """If there is no room for the job within the horizon, `reason` says why, and there are no figures."""

    cluster: str | None = None
    gpu_type: str | None = None
    start: Instant | None = None
    end: Instant | None = None
    parts: tuple[Part, ...] = ()
    """When it would run, if it would pause."""
    estimated_co2_g: float | None = None
    move_g: float | None = None
    baseline_cluster: str | None = None
    baseline_co2_g: float | None = None
    """Null, like `saved_g`, where no saving can be known. `notes` says why."""
    saved_g: float | None = None
    """The baseline, less `estimated_co2_g` and `move_g`."""
    estimated_cost: float | None = None
    """With its egress. Null, like `baseline_cost`, where a price is unknown."""
    baseline_cost: float | None = None
    baseline_assumed: bool | None = None
    watts_assumed: bool | None = None
    synthetic: bool | None = None
    """Its carbon is that of the demo's made-up grid."""
    id_taken: bool = False
    """Its team has a job with this `job_id` already, so submitting it would run nothing new."""
    reason: str
    home_rule: str
    """Whether its home pins it, its data keeps it there, or it is free to go."""
    expected_runtime_minutes: float
    """What the plan allows for. `end` and the carbon go by the usual runtime."""
    runtime_basis: str
    alternatives: tuple[Alternative, ...]
    scaling_group: str
    resources: QuotedResources
    notes: tuple[str, ...] = ()
    """What was assumed, such as a cluster's watts, or a default for a manifest's missing request."""
