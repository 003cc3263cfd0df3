"""What happened in a run. Times are seconds since 1970, on the one clock of this machine."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Accepted:
    """A submission that got 200 or 201."""

    at: float
    cpu: float
    deadline: float | None
    after: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mark:
    """Written by the job itself, or for a Pod by the stand-in for its kubelet."""

    kind: str
    """`start`, `end` or `evicted`."""
    job_id: str
    cluster: str
    at: float


@dataclass(frozen=True)
class Account:
    """What the hub says of a job."""

    phase: str
    late: bool
    receipt_runs: int
    events: Counter[str]
    ends_announced: int
    """Distinct `job.ended` messages on the bus. A repeat of the same one is allowed."""


@dataclass(frozen=True)
class Outage:
    """From the fault until every service is ready again."""

    fault: str
    victim: str
    start: float
    end: float


@dataclass(frozen=True)
class Answer:
    question: str
    status: int | None
    """None if no answer came."""
    allowed: tuple[int, ...]
    seconds: float = 0


@dataclass(frozen=True)
class Served:
    """One request, as the target counted it."""

    request_id: str
    consumer: str
    precision: float
    at: float


@dataclass(frozen=True)
class Streamed:
    """One stream, as its client saw it."""

    request_id: str
    body: bytes
    is_whole: bool


def events_of(request_id: str) -> list[bytes]:
    return [f"data: {request_id} {number}\n\n".encode() for number in range(10)]


@dataclass
class History:
    cpus: dict[str, float]
    quick_seconds: float
    accepted: dict[str, Accepted] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    accounts: dict[str, Account] = field(default_factory=dict)
    outages: list[Outage] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    served: list[Served] = field(default_factory=list)
    streams: list[Streamed] = field(default_factory=list)
    consumers_killed: list[tuple[str, float]] = field(default_factory=list)
    restored: set[str] = field(default_factory=set)
    """Jobs that were unfinished in a backup that was put back."""
    cancelled: set[str] = field(default_factory=set)
    """Jobs of the backlog that still waited when its time was up."""
    ledger_requests: int = 0
    ledger_mean_precision: float = 0
    left_running: list[str] = field(default_factory=list)
    tracebacks: list[str] = field(default_factory=list)
