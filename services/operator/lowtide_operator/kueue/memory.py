"""What the operator keeps on a Workload, as JSON in two annotations."""

from datetime import datetime

from lowtide.kube.kinds import Manifest
from lowtide.kueue import Admission
from lowtide.values import Instant, Value
from lowtide_operator.adoption.jobs import HoldPlan


class Terms(Value):
    """What a Workload asks for, by the annotations of its owner, its first Pod template and its LocalQueue."""

    deadline: Instant | None = None
    next_run_at: Instant | None = None
    """When its CronJob is next due."""
    fields: Manifest = {}
    """Those of the hub's job that the annotations set."""
    is_observed: bool = False
    is_dispatched: bool = False
    """Lowtide's dispatcher made its owner, so it has been planned and is counted already."""
    refusal: str = ""
    """What is wrong with an annotation."""
    unread: str = ""
    """Why some of those objects could not be read."""

    def capped(self, deadline: datetime) -> datetime:
        return min(deadline, self.next_run_at or deadline)


class Plan(HoldPlan):
    lapses_at: Instant | None = None
    """When it is released at the latest, with the wait in its queue allowed for."""
    runtime_minutes: float | None = None
    """How long the hub takes it to run, where no annotation says the same."""
    workers: tuple[str, ...] = ()
    """Under MultiKueue, the best first."""


class Memory(Value):
    terms: Terms = Terms()
    said: str = ""
    """The message of its check."""
    was_held: bool = False
    released_at: Instant | None = None
    admissions: tuple[Admission, ...] = ()
    """The latest ones."""
    counted_seconds: int = 0
    """Kueue's sum of the time of its past admissions, when the last one was noted."""
    life: int = 1
    """One that is reactivated after its job in the hub has ended becomes a new job there."""
    born_at: Instant | None = None
    """When that happened."""
