"""Handing out nodes to tasks, for algorithms that differ only in which group they would take next."""

from collections import Counter
from collections.abc import Callable, Sequence

from lowtide_hub.ensembles.rules import Group, Member, Queue, Scale, Submit

MOST_LAUNCHES = 250
"""In one step, which keeps its transaction short. A step that launches this many is followed by another at once."""

Choose = Callable[[Sequence[Group], "Board"], tuple[Group, str]]
"""Picks among groups of one priority, and says why."""


class Board:
    """Tries launches on a copy of a queue. With `grown`, each member is as large as it may be, to see what fits."""

    def __init__(self, queue: Queue, *, grown: bool = False) -> None:
        self.queue = queue
        self.submits: list[Submit] = []
        self.launched: Counter[str] = Counter()
        self.next_up: Group | None = None
        """The first group that was chosen and had to wait."""
        self._most = None if grown else MOST_LAUNCHES
        self._taken: Counter[str] = Counter()
        self._open = {member.name: member for member in queue.members}
        self._barred = {member.name: member.barred for member in queue.members}
        self._free = {m.name: (m.ceiling if grown else min(m.size, m.ceiling)) - m.busy for m in queue.members}

    def waiting(self, group: Group) -> int:
        return group.waiting - self.launched[group.name]

    def fill(self, choose: Choose, most: int | None = None) -> "Board":
        """Launch tasks until none fits. One that waits keeps its members' free nodes, or a wide one would starve."""
        while (most is None or len(self.submits) < most) and (groups := self._candidates()):
            group, reason = choose(groups, self)
            if not any(self.launch(group, member.name, reason) for member in self.open_to(group)):
                self.next_up = self.next_up or group
                for member in self.open_to(group):
                    self.keep_free(member.name)
        return self

    def launch(self, group: Group, member: str, reason: str) -> bool:
        """Whether one more task of the group found free nodes there."""
        if self._free[member] < group.nodes or not self.waiting(group) or len(self.submits) == self._most:
            return False
        if group.name in self._barred[member]:
            return False
        self._free[member] -= group.nodes
        self._taken[member] += group.nodes
        self.launched[group.name] += 1
        self.submits.append(Submit(group.name, member, reason))
        return True

    def keep_free(self, member: str) -> None:
        """Keep the member's free nodes for a task that waits. `fill` launches nothing more there."""
        del self._open[member]

    def sizes_that_fit(self, why: Callable[[Member], str]) -> list[Scale]:
        """Just enough for what runs and what was launched here. One that a wide task waits for keeps its nodes."""
        scales = []
        for member in self.queue.members:
            size = member.busy + self._taken[member.name]
            if member.name not in self._open:
                size = max(size, member.size)
            if max(size, member.min_size) != member.size:
                scales.append(Scale(member.name, size, why(member)))
        return scales

    def launches_on(self, member: Member) -> str:
        """As in `2 of lammps and 1 of amg`."""
        counts = Counter(submit.group for submit in self.submits if submit.member == member.name)
        named = [f"{count} of {group}" for group, count in counts.most_common(3)]
        return " and ".join(named + ["others"] * (len(counts) > len(named)))

    def open_to(self, group: Group) -> list[Member]:
        return [each for each in self._open.values() if each.can_hold(group)]

    def _candidates(self) -> list[Group]:
        """A group that no member can grow to hold at present is passed over, so that it blocks no other."""
        groups = [group for group in self.queue.groups if self.waiting(group) and self.open_to(group)]
        top = max((group.priority for group in groups), default=0)
        return [group for group in groups if group.priority == top]


def least_tried(groups: Sequence[Group], board: Board) -> Group:
    return min(groups, key=lambda group: sum(each.tries for each in group.on.values()) + board.launched[group.name])
