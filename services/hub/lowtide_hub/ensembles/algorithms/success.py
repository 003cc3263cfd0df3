"""`workload-success`: launch until enough have succeeded."""

from collections.abc import Iterator
from math import ceil

from pydantic import Field

from lowtide.errors import Fault
from lowtide.values import Count, Value
from lowtide_hub.ensembles.algorithms.ending import AtLeastOne, counted
from lowtide_hub.ensembles.board import Board, least_tried
from lowtide_hub.ensembles.rules import Algorithm, Decision, Queue, Terminate, Work


class WorkloadSuccess(Algorithm[Value]):
    """It remembers nothing, since the queue's counts say it all."""

    successes: AtLeastOne = Field(description="The goal. A group's `count` bounds its tries")
    max_failures: AtLeastOne | None = Field(None, description="It gives up at this many. By default, 10 per success")
    spare_percent: Count = Field(25, description="The most successes beyond the goal that it may risk, for speed")

    def fill(self, queue: Queue, memory: Value) -> Decision[Value]:
        if end := self._end(queue):
            return Decision(memory, [end])
        return Decision(memory, self._filled(Board(queue)).submits)

    def check(self, queue: Queue, memory: Value) -> Decision[Value]:
        if end := self._end(queue):
            return Decision(memory, [end])
        reason = f"{self._progress(queue)}, so it keeps {counted(self._wanted_out(queue), 'task')} out"
        return Decision(memory, self._filled(Board(queue, grown=True)).sizes_that_fit(lambda _member: reason))

    def work_left(self, queue: Queue) -> list[Work]:
        left = ceil(self._missing(queue) / _success_rate(queue)) - queue.running
        share = min(1, max(0, left) / max(1, queue.waiting))
        return [Work(w.group, ceil(w.count * share), w.members) for w in super().work_left(queue) if share]

    def faults(self, tasks: int) -> Iterator[Fault]:
        if tasks < self.successes:
            message, suggestion = f"is more than the {counted(tasks, 'task')} given", "Raise a count, or leave it out"
            yield Fault.of("algorithm", "successes", message, suggestion, value=self.successes)

    @property
    def default_count(self) -> int:
        return self.successes + self._spare + self._failure_limit

    @property
    def _failure_limit(self) -> int:
        return self.max_failures or 10 * self.successes

    @property
    def _spare(self) -> int:
        return self.successes * self.spare_percent // 100

    def _missing(self, queue: Queue) -> int:
        """The successes that it would still launch tasks for."""
        return 0 if queue.failed >= self._failure_limit else max(0, self.successes - queue.succeeded)

    def _wanted_out(self, queue: Queue) -> int:
        missing = self._missing(queue)
        return min(missing + self._spare, round(missing / _success_rate(queue)))

    def _filled(self, board: Board) -> Board:
        most, reason = self._wanted_out(board.queue) - board.queue.running, self._progress(board.queue)
        return board.fill(lambda groups, _board: (least_tried(groups, board), reason), most)

    def _end(self, queue: Queue) -> Terminate | None:
        if queue.succeeded >= self.successes:
            return Terminate(self._progress(queue))
        if queue.failed >= self._failure_limit and queue.succeeded + queue.running < self.successes:
            return Terminate(f"Gave up at {counted(self._failure_limit, 'failure')}: {self._progress(queue)}", True)
        if not queue.waiting and not queue.running:
            return Terminate(f"No task is left: {self._progress(queue)}", has_failed=True)
        return None

    def _progress(self, queue: Queue) -> str:
        return f"{queue.succeeded:,} of {self.successes:,} have succeeded, and {queue.failed:,} failed"


def _success_rate(queue: Queue) -> float:
    """It starts at 1, so nothing spare is launched until a task has failed."""
    return (queue.succeeded + 1) / (queue.succeeded + queue.failed + 1)
