"""`cost-based`: send each group where price times runtime is least."""

from dataclasses import replace
from itertools import groupby
from math import inf, nan

from pydantic import Field

from lowtide.carbon_price import is_worth, price_in_words, trade_in_words
from lowtide.figures import plain
from lowtide.values import Amount
from lowtide_hub.ensembles.algorithms.ending import AtLeastOne, EndsWhenIdle, Memory
from lowtide_hub.ensembles.board import Board
from lowtide_hub.ensembles.comparing import extra_cost
from lowtide_hub.ensembles.rules import Decision, Group, Member, Queue, Work


class CostBased(EndsWhenIdle):
    min_samples: AtLeastOne = Field(2, description="Tasks of each group that it tries on each member")
    carbon_price_per_kg: Amount = Field(
        0, description="Added to a member's price, at its zone's present intensity, in the same currency"
    )

    def fill(self, queue: Queue, memory: Memory) -> Decision[Memory]:
        return Decision(memory, self._filled(Board(queue)).submits)

    def check(self, queue: Queue, memory: Memory) -> Decision[Memory]:
        board = self._filled(Board(queue, grown=True))

        def why(member: Member) -> str:
            if last := next((each for each in reversed(board.submits) if each.member == member.name), None):
                return f"Sized to fit {board.launches_on(member)}. {last.reason}"
            winners = (self._cheapest(group, queue) for group in queue.groups if group.waiting)
            return next((won[1] for won in winners if won and won[0] != member), "Sized to fit what runs")

        scales = board.sizes_that_fit(why)
        memory, ending = self.ending(queue, memory)
        return Decision(memory, [*scales, *ending])

    def work_left(self, queue: Queue) -> list[Work]:
        return [
            replace(work, members=(won[0].name,)) if (won := self._cheapest(work.group, queue)) else work
            for work in super().work_left(queue)
        ]

    def _filled(self, board: Board) -> Board:
        queue, reasons = board.queue, dict[str, str]()
        waiting = sorted((group for group in queue.groups if group.waiting), key=lambda group: -group.priority)
        for _, of_one_priority in groupby(waiting, key=lambda group: group.priority):
            narrowed = []
            for group in of_one_priority:
                self._sample(group, board)
                if won := self._cheapest(group, queue):
                    member, reasons[group.name] = won
                    narrowed.append(replace(group, on={member.name: group.on[member.name]}))
            board.queue = replace(queue, groups=narrowed)
            board.fill(lambda groups, _board: (groups[0], reasons[groups[0].name]))
        return board

    def _sample(self, group: Group, board: Board) -> None:
        """On each member in turn. One that is too full keeps its free nodes for the sample."""
        tries = {member.name: group.on[member.name].tries for member in board.open_to(group)}
        while board.waiting(group) and (due := [name for name, count in tries.items() if count < self.min_samples]):
            name = min(due, key=tries.__getitem__)
            if board.launch(group, name, f"Sampling {group.name} on {name}"):
                tries[name] += 1
            else:
                board.keep_free(name)
                del tries[name]

    def _cheapest(self, group: Group, queue: Queue) -> tuple[Member, str] | None:
        """Within the fleet's carbon price. None while a member that is still being sampled could yet win."""
        takers = _takers(group, queue)
        won = self._cheapest_with_carbon(takers, group)
        if not (won and self.carbon_price_per_kg) or all(each.cost_per_node_hour is None for each in queue.members):
            return won
        if not (on_price := self._cheapest_on_price(takers, group)):
            return None
        baseline = next((each for each in queue.members if each.is_home and each.name in group.on), on_price[0])
        trades = {each.name: _trade(group, each, baseline) for each in takers}
        allowed = [each for each in takers if each is on_price[0] or is_worth(*trades[each.name], queue.carbon_price)]
        if won[0] in allowed:
            return won
        if not (best := self._cheapest_with_carbon(allowed, group)):
            return None
        figures = trade_in_words(*trades[won[0].name], f"one on {baseline.name}")
        ruled_out = f"A task on {won[0].name} is ruled out by {price_in_words(queue.carbon_price)}: {figures}"
        return best[0], f"{best[1]}. {ruled_out}"

    def _cheapest_with_carbon(self, takers: list[Member], group: Group) -> tuple[Member, str] | None:
        kinds = [[member for member in takers if member.is_marginal == kind] for kind in (False, True)]
        if not (self.carbon_price_per_kg and all(kinds)):
            return self._cheapest_of(takers, group)
        # Carbon picks the best member of each kind, and price alone decides between the two.
        finalists = [[won[0]] if (won := self._cheapest_of(alike, group)) else alike for alike in kinds]
        return self._cheapest_on_price([member for alike in finalists for member in alike], group)

    def _cheapest_on_price(self, takers: list[Member], group: Group) -> tuple[Member, str] | None:
        won = self._cheapest_of([replace(member, co2_g_per_node_hour=0) for member in takers], group)
        return won and (next(member for member in takers if member.name == won[0].name), won[1])

    def _cheapest_of(self, takers: list[Member], group: Group) -> tuple[Member, str] | None:
        if len(group.on) == len(takers) == 1:
            return takers[0], f"Only {takers[0].name} can take {group.name}"
        costs = {member.name: self._cost(group, member) for member in takers}
        # A member that a deadline keeps narrow cannot be sampled now, and the others should not wait for it.
        pending = [m for m in takers if group.on[m.name].results < self.min_samples and m.ceiling >= group.nodes]
        sampled = [member for member in takers if group.on[member.name].results >= self.min_samples]
        if not sampled:
            return None
        best = min(sampled, key=lambda member: (costs[member.name], group.on[member.name].runtime.mean_seconds))
        if any(self._cost_so_far(group, member) < costs[best.name] for member in pending):
            return None
        if costs[best.name] == inf:
            return min(sampled, key=self._hourly), f"No task of {group.name} has succeeded, so the lowest price wins"
        figures = (
            f"{plain(costs[member.name])} in {plain(group.on[member.name].runtime.mean_seconds)} s on {member.name}"
            for member in sorted(sampled, key=lambda member: costs[member.name])[:3]
            if costs[member.name] < inf
        )
        return best, f"{group.name} costs least on {best.name}: a task is {', against '.join(figures)}"

    def _hourly(self, member: Member) -> float:
        return member.price_per_node_hour + self.carbon_price_per_kg * member.co2_g_per_node_hour / 1000

    def _cost(self, group: Group, member: Member) -> float:
        runtime = group.on[member.name].runtime
        return self._hourly(member) * group.nodes * runtime.mean_seconds / 3600 if runtime.samples else inf

    def _cost_so_far(self, group: Group, member: Member) -> float:
        """The least that the mean of its samples can turn out to be."""
        record = group.on[member.name]
        seconds = record.runtime.samples * record.runtime.mean_seconds + sum(record.running_seconds)
        return self._hourly(member) * group.nodes * seconds / max(self.min_samples, record.tries) / 3600


def _trade(group: Group, member: Member, baseline: Member) -> tuple[float, float]:
    """A task's extra cost over the baseline at the clusters' prices, and the grams that it saves. NaN is unknown."""

    def task_on(where: Member) -> tuple[float | None, float]:
        """With no runtime of its own there, the group's stands in. With none at all, any will compare the rates."""
        seconds = group.on[where.name].runtime.mean_seconds or group.runtime.mean_seconds or 3600
        node_hours, rate = group.nodes * seconds / 3600, where.cost_per_node_hour
        return rate and rate * node_hours, where.co2_g_per_node_hour * node_hours

    if member is baseline:
        return 0, 0
    (cost, co2_g), (before, before_g) = task_on(member), task_on(baseline)
    return extra_cost(cost, before), before_g - co2_g if member.is_marginal == baseline.is_marginal else nan


def _takers(group: Group, queue: Queue) -> list[Member]:
    able = (member for member in queue.members if member.name in group.on and group.name not in member.barred)
    return [member for member in able if member.limit >= group.nodes]
