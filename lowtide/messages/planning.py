"""What the hub tells the decision engine of the fleet, and what the engine proposes. Times are real, not slots."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter

from lowtide.budgets import Budget
from lowtide.maintenance import Windows
from lowtide.messages import Call
from lowtide.resources import GPU_TYPE, RESOURCE_UNITS, Resources
from lowtide.sites import Site
from lowtide.values import Instant, Value

MOST_PAUSES = 16
"""Of one job."""

Hold = tuple[float, ...]
"""Room that is taken, in bare numbers since there may be thousands: start and end as Unix times, then the amounts."""


def amounts_of(resources: Resources, names: Iterable[str] = RESOURCE_UNITS) -> tuple[float, ...]:
    return tuple(map(resources.__getitem__, names))


def hold(demand: Resources, start: datetime, end: datetime, names: Iterable[str] = RESOURCE_UNITS) -> Hold:
    return start.timestamp(), end.timestamp(), *amounts_of(demand, names)


def counted_in(capacity: Resources) -> tuple[str, ...]:
    """The resources that are counted on a cluster. Whether it has any other is for its Nodes to say, job by job."""
    return *(name for name, _ in capacity), *([GPU_TYPE] if capacity.gpu_types else [])


class Offer(Value):
    """A cluster that jobs may be placed on."""

    site: Site
    capacity: Resources
    holds: tuple[Hold, ...] = ()
    """Of the jobs that are past their gates. Their amounts are those of `counted_in(capacity)`."""
    gpu_sites: dict[str, Site] = {}
    """The site as each named type of its GPUs makes it."""
    reserved: Resources = Resources()
    """Its ensembles' nodes, which `capacity` leaves out."""
    maintenance: Windows = ()

    @property
    def has_prices(self) -> bool:
        return any(site.prices for site in (self.site, *self.gpu_sites.values()))

    def site_for(self, gpu_type: str | None) -> Site:
        return self.gpu_sites.get(gpu_type, self.site) if gpu_type else self.site


class TeamTerms(Value):
    """What decides a team's turn for contended room, and how much it may run at once."""

    weight: float = 1
    used: Resources = Resources()
    """In hours of each resource: what it has used lately, and what its running jobs still will."""
    delay: float = 0
    """Added to its turns, for what it has had beyond its due while other teams waited for room."""
    quota: dict[str, float] = {}
    """By resource."""
    holds: tuple[Hold, ...] = ()
    """Of its jobs that are past their gates. Their amounts are those of `quota`."""


class Place(Value):
    cluster: str
    start: Instant
    gpu_type: str | None = None


GpuChoice = tuple[str | None, tuple[str, ...]]
"""A type of GPU, or None for those of no type, and the clusters on which a job can have it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitingJob:
    """Not a model, which would take ten times the memory."""

    job_id: str
    demand: Resources
    watts_ratio: float = 1
    """What its series was measured to draw, over what the clusters state."""
    runtime_seconds: float
    not_before: Instant | None = None
    deadline: Instant | None = None
    """When it must have ended. Without one, it starts as soon as it can."""
    margin_seconds: float = 0
    """Kept in hand before its deadline, beside the margin that all jobs keep. It may use that for room, not carbon."""
    overrun_seconds: float = 0
    """How much longer than its runtime it may take. That must not reach into a maintenance window either."""
    maintenance_seconds: float = 0
    """How much earlier than its own `deadline` is, since maintenance leaves it no later time to run."""
    checkpoint_seconds: float = 0
    """Set if it may pause once it runs: the time that it takes to save, and again to load."""
    start_by: Instant | None = None
    """It waits for a cleaner hour no longer than this, since later steps gain more from the rest of its slack."""
    hurried: bool = False
    """A user asked for it to start now."""
    is_moving: bool = False
    """It was stopped in order to resume on another cluster or at a later time, and room was kept for it."""
    priority: int = 0
    arrival: tuple[float, int] = (0, 0)
    """Its submission as a Unix time, and a number that orders those submitted together."""
    requeued_at: float = 0
    """When its last attempt ended, as a Unix time."""
    clusters: tuple[str, ...]
    """The offers it may use: at least one."""
    gpu_choices: tuple[GpuChoice, ...] = ()
    """Empty if it needs no GPU, or if its clusters have no named types. Its demand names no type."""
    home: str | None = None
    """Only clusters whose carbon is measured like this one's are compared on it. By default, the average ones are."""
    baselines: tuple[str, ...] = ()
    """The clusters of which the cleanest is its baseline, if those are not its home, or else its `clusters`."""
    baseline_at: float = 0
    """When its baseline starts, as a Unix time, if that is not at its arrival or its `not_before`."""
    data_on: str | None = None
    """The cluster that holds its data. Running anywhere else is a migration."""
    data_gb: float = 0
    planned: Place | None = None
    """Where the last plan put it."""
    planned_g: float = 0
    team: str | None = None
    """Whose budget and quota it must fit, and whose share it draws on."""

    @property
    def longest_runtime(self) -> timedelta:
        return timedelta(seconds=self.runtime_seconds + self.overrun_seconds)

    @property
    def own_deadline(self) -> datetime | None:
        return self.deadline and self.deadline + timedelta(seconds=self.maintenance_seconds)

    def __getstate__(self) -> tuple[object, ...]:
        """For the solver's process. A dataclass's own takes five times as long."""
        return _fields_of(self)


_fields_of = attrgetter(*WaitingJob.__annotations__)


class Inflow(Value):
    """Like jobs that have been arriving lately."""

    load: Resources
    """What they keep in use, on average."""
    spread: tuple[float, float, float] = (1, 1, 1)
    """Their load in a quiet, a usual and a busy time, as multiples of that. Each is as likely as the others."""
    runtime_seconds: float
    slack_seconds: float
    """How long each may wait."""
    clusters: tuple[str, ...]


class Alternative(Value):
    """A place and time that lost."""

    cluster: str
    start: Instant | None = None
    co2_g: float | None = None
    reason: str


class Part(Value):
    """A time in which a job that pauses is planned to run."""

    start: Instant
    end: Instant
    co2_g: float


class Proposal(Value):
    job_id: str
    place: Place | None
    """None if there is no room for it within the horizon."""
    estimated_co2_g: float | None = None
    is_late: bool = False
    reason: str
    alternatives: tuple[Alternative, ...] = ()
    is_brief: bool = False
    """It was not compared with what else the job could have had. `ExplainPlan` does that."""
    parts: tuple[Part, ...] = ()
    """Given if it is expected to pause. `estimated_co2_g` is still that of the unbroken run, which is booked."""


class PlanUpdated(Value):
    cursor: str | None
    """For the next update. None if the engine does not know the one that it was given, and must be told all again."""
    address: str | None = None
    """Of the replica that answered, and so keeps the plan."""
    proposals: tuple[Proposal, ...] = ()
    """For the jobs whose plans are new, or have changed by enough to matter."""
    has_more: bool = False
    """Some jobs have not had their turn, so the next update should come at once."""


class UpdatePlan(Call[PlanUpdated]):
    """The plans that follow from what has changed since the last update."""

    topic = "engine.update-plan"

    cursor: str | None
    """From the last reply. Without one, the engine forgets all that it was told."""
    now: Instant
    clusters: tuple[str, ...]
    """All of them."""
    offers: tuple[Offer, ...] = ()
    jobs: tuple[WaitingJob, ...] = ()
    gone: tuple[str, ...] = ()
    """The jobs that no longer wait."""
    inflows: tuple[Inflow, ...] | None = None
    budgets: dict[str, Budget] = {}
    """All of them, by team."""
    teams: dict[str, TeamTerms] = {}
    """Those that are new or changed."""
    has_more: bool = False
    """More changes follow at once."""
    is_partial: bool = False
    """Jobs that have plans are still to come, as after a restart. Their room looks free, so nothing is planned yet."""


class PlanImproved(Value):
    pass


class ImprovePlan(Call[PlanImproved]):
    """Search for a better plan of all waiting jobs now. The next update's reply has what was found."""

    topic = "engine.improve-plan"


class ExplainPlan(Call[Proposal]):
    """A waiting job's plan, with its full reason and the alternatives that lost."""

    topic = "engine.explain-plan"

    job_id: str


class QuoteJob(Call[Proposal]):
    """The best place for one more job, beside those that are planned."""

    topic = "engine.quote-job"

    now: Instant
    offers: tuple[Offer, ...]
    job: WaitingJob
    budgets: dict[str, Budget] = {}
    """By team."""
    teams: dict[str, TeamTerms] = {}
    """Its own team's."""


class StartedJob(Value):
    """A job that can pause, and that runs or is paused."""

    rest: WaitingJob
    """What is left of it, on its one cluster."""
    resumes_at: Instant | None = None
    keeps_room: bool = False
    """It holds its room while it is paused too."""
    pauses_left: int


class PartsPlanned(Value):
    parts: dict[str, tuple[Part, ...]]
    """By job. One that should go on now has a first part that starts now."""


class PlanParts(Call[PartsPlanned]):
    """The cleanest parts for the rest of each job, in room that no plan has booked."""

    topic = "engine.plan-parts"

    now: Instant
    offers: tuple[Offer, ...]
    teams: dict[str, TeamTerms] = {}
    """The holds of both include those of every paused job."""
    jobs: tuple[StartedJob, ...]


class Move(Value):
    origin: str
    target: str
    data_gb: float


class MovesPriced(Value):
    co2_g: tuple[float, ...]
    """One for each move, in order."""


class PriceMoves(Call[MovesPriced]):
    """What the planner charges for running away from one's data."""

    topic = "engine.price-moves"

    moves: tuple[Move, ...]
