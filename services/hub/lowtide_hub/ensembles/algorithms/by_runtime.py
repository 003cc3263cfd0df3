"""`select-fastest-runtime` and `select-longest-runtime`: learn each group's runtime, then choose by it."""

from collections.abc import Sequence
from math import inf
from typing import ClassVar

from pydantic import Field

from lowtide.figures import plain
from lowtide_hub.ensembles.algorithms.ending import AtLeastOne, EndsWhenIdle, Memory
from lowtide_hub.ensembles.board import Board, Choose, least_tried
from lowtide_hub.ensembles.rules import Decision, Group, Member, Queue


class SelectFastestRuntime(EndsWhenIdle):
    min_samples: AtLeastOne = Field(3, description="Tasks of each group that must end before it predicts")
    max_running: AtLeastOne | None = Field(None, description="The most tasks at once. By default, all that fit")

    word: ClassVar[str] = "fastest"
    sign: ClassVar[int] = 1

    def fill(self, queue: Queue, memory: Memory) -> Decision[Memory]:
        return Decision(memory, self._filled(Board(queue)).submits)

    def check(self, queue: Queue, memory: Memory) -> Decision[Memory]:
        board = self._filled(Board(queue, grown=True))

        def why(member: Member) -> str:
            last = next((each for each in reversed(board.submits) if each.member == member.name), None)
            return f"Sized to fit {board.launches_on(member)}. {last.reason}" if last else "Sized to fit what runs"

        scales = board.sizes_that_fit(why)
        memory, ending = self.ending(queue, memory)
        return Decision(memory, [*scales, *ending])

    def _filled(self, board: Board) -> Board:
        most = self.max_running and self.max_running - board.queue.running
        return board.fill(self._chooser(board.queue), most)

    def _chooser(self, queue: Queue) -> Choose:
        results = {group.name: sum(each.results for each in group.on.values()) for group in queue.groups}
        runtimes = {group.name: group.runtime for group in queue.groups}

        def rank(group: Group) -> float:
            """A group of which every sample failed goes last."""
            return self.sign * runtimes[group.name].mean_seconds if runtimes[group.name].samples else inf

        def choose(groups: Sequence[Group], board: Board) -> tuple[Group, str]:
            if any(results[group.name] < self.min_samples for group in groups):
                return least_tried(groups, board), f"Sampling each group in turn, until {self.min_samples} have ended"
            group = min(groups, key=rank)
            if not (runtime := runtimes[group.name]).samples:
                return group, f"No task of {group.name} has succeeded, and no other group waits"
            return group, f"{group.name} is predicted to be the {self.word} left, at {plain(runtime.mean_seconds)} s"

        return choose


class SelectLongestRuntime(SelectFastestRuntime):
    word = "longest"
    sign = -1
