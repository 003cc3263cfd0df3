"""What the dispatcher needs of a cluster, whether it is Kubernetes or this host."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from lowtide.errors import Unavailable
from lowtide.messages.counters import Counter
from lowtide.messages.runs import CheckFit, Fit, NodeRooms, Outcome, Placeholders, ReadNodeRooms, Run, Survey, Workload
from lowtide_dispatcher.sightings import Sighting


class Declined(Exception):
    """The cluster answered, and did not create the run. Unless the outcome is `failed`, it may yet relent."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


class Barred(Unavailable):
    """The cluster answers, but will not show the place where this run belongs."""


class CounterStore(Protocol):
    """Where a cluster keeps the hub's counters. Both methods raise `Unavailable` if it does not answer."""

    async def read(self) -> dict[str, int]:
        """The counters, by database."""

    async def write(self, counter: Counter) -> None: ...


class Executor(Protocol):
    """Runs work on one cluster. Each method may be repeated, and raises `Unavailable` if it does not answer."""

    @property
    def counters(self) -> CounterStore: ...

    async def held(self, ordered: Iterable[Run] = ()) -> Mapping[str, Sighting]:
        """Every run there, by id. It is cheap, and may lag. `ordered` tells it where else to look."""

    async def read(self, run: Run) -> Sighting | None:
        """One run, as it is at this moment."""

    async def create(self, run: Run, workload: Workload, valid_until: float) -> bool:
        """Create the run and say whether it exists. None is begun once `time.monotonic()` has passed `valid_until`.

        A run that was only partly made is completed.
        """

    async def withhold(self, run: Run) -> bool:
        """Keep a run from being created for `SAFE_SECONDS`, without asking the cluster. False if it may exist."""

    async def stop(self, run: Run, outcome: Outcome, message: str) -> None:
        """Begin to end a run. It stays held, with its logs, until it is removed."""

    async def suspend(self, run: Run, until: datetime | None) -> None:
        """Suspend a user's own Job and note until when, or with None resume it."""

    async def remove(self, run: Run) -> None: ...

    async def logs(self, run: Run) -> str: ...

    async def hold(self, wanted: Sequence[Placeholders], seconds_left: Callable[[], float]) -> None:
        """Have these placeholders there, and no others. Nothing is written once no seconds are left."""

    async def survey(self) -> Survey: ...

    async def check_fit(self, question: CheckFit) -> Fit: ...

    async def node_rooms(self, question: ReadNodeRooms) -> NodeRooms: ...

    async def aclose(self) -> None:
        """Let go of the cluster. Its runs carry on."""
