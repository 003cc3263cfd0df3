"""One step of an ensemble: ask its algorithms, and hold their answers to its limits and its deadline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from lowtide.api.ensemble_spec import LONGEST_CHECK_SECONDS, SHORTEST_CHECK_SECONDS
from lowtide.api.ensembles import Entry, Phase
from lowtide.sites import spot_carbon
from lowtide_hub.ensembles.algorithms import Algorithms
from lowtide_hub.ensembles.algorithms.ending import counted
from lowtide_hub.ensembles.board import MOST_LAUNCHES, Board
from lowtide_hub.ensembles.maintenance import time_lost
from lowtide_hub.ensembles.model import Crew, Ensemble, EnsembleEdit, Task
from lowtide_hub.ensembles.pace import MemberOutlook, Timing, set_pace
from lowtide_hub.ensembles.rules import Action, Algorithm, Group, Queue, Recheck, Record, Scale, Submit, Terminate
from lowtide_hub.ensembles.sizing import FleetSnapshot, Sizing
from lowtide_hub.ensembles.slack import has_seen_enough, is_unknown

_WIDE = ("wide", "hurry")


@dataclass(frozen=True)
class Step:
    ensemble: Ensemble
    launches: Mapping[str, str]
    """The reason for each task that it added to `ensemble.out`, by job id."""
    history: list[Entry]


def take_step(
    ensemble: Ensemble, fleet: FleetSnapshot, algorithms: Algorithms, *, most_launches: int = MOST_LAUNCHES
) -> Step:
    draft = _Draft(ensemble, fleet, most_launches)
    return draft.finish(tuple(draft.lead(crew, algorithms) for crew in ensemble.crews))


class _Draft:
    """The ensemble in the course of a step."""

    def __init__(self, ensemble: Ensemble, fleet: FleetSnapshot, most_launches: int) -> None:
        self._ensemble, self._fleet, self._most_launches = ensemble, fleet, most_launches
        self._groups, self._out = dict(ensemble.groups), dict(ensemble.out)
        self._sizing = Sizing(ensemble, fleet)
        self._launches: dict[str, str] = {}
        self._waited_seconds = ensemble.waited_seconds
        if any(each.pace == "narrow" and each.spec.min_size < each.limit for each in ensemble.members.values()):
            self._waited_seconds += max(0.0, (fleet.now - ensemble.stepped_at).total_seconds())

    def lead(self, crew: Crew, algorithms: Algorithms) -> Crew:
        now, is_check = self._fleet.now, crew.check_at <= self._fleet.now
        if is_check:
            interval = timedelta(seconds=crew.check_seconds)
            crew = crew.model_copy(update={"check_at": max(crew.check_at + interval, now + interval / 2)})
        if not crew.verdict and self._ensemble.phase is Phase.RUNNING:
            algorithm = algorithms[crew.algorithm.name].model_validate(crew.algorithm.options)
            if self._ensemble.refused:
                crew = self._ask_only_to_end(crew, algorithm)
            else:
                crew = self._follow(crew, algorithm, is_check=is_check)
            # A plugin's answer of the wrong type must fail here, and not when the stored ensemble is next read.
            crew = Crew.model_validate(dict(crew))
        for name in crew.members:
            self._settle(name, crew)
        return crew

    def finish(self, crews: tuple[Crew, ...]) -> Step:
        now, members = self._fleet.now, self._sizing.members
        changes: EnsembleEdit = {"groups": self._groups, "members": members, "crews": crews, "out": self._out}
        changes |= {"stepped_at": now, "is_due": len(self._launches) >= MOST_LAUNCHES}
        changes["waited_seconds"] = self._waited_seconds
        if all(member.has_ended for member in members.values()):
            changes["ended_at"] = now
            if self._ensemble.phase is not Phase.CANCELLED:
                all_failed = self._ensemble.failed > 0 and not self._ensemble.succeeded
                decisive = max(crews, key=lambda crew: crew.has_failed)
                changes["message"] = f"{decisive.verdict}." + " Every task failed." * all_failed
                if len(crews) > 1 and (left := sum(group.waiting for group in self._groups.values())):
                    changes["message"] = f"{changes['message']} It ended with {counted(left, 'task')} not launched."
                changes["phase"] = Phase.FAILED if all_failed or decisive.has_failed else Phase.COMPLETED
        return Step(self._ensemble.amend(**changes), self._launches, self._sizing.history)

    def _follow(self, crew: Crew, algorithm: Algorithm[Any], *, is_check: bool) -> Crew:
        if is_check:
            self._take_stock(crew, algorithm)
            crew = self._ask(crew, algorithm, is_check=True)
        if self._ensemble.deadline and not crew.verdict:
            self._keep_pace(crew, algorithm, is_check=is_check)
        crew = self._ask(crew, algorithm, is_check=False)
        if self._ensemble.deadline and not crew.verdict:
            self._top_up(crew, algorithm)
        return crew

    def _ask_only_to_end(self, crew: Crew, algorithm: Algorithm[Any]) -> Crew:
        """Nothing can be launched, but the tasks that were out may have reached its goal."""
        decision = algorithm.fill(self._queue(crew), algorithm.memory_type().model_validate(crew.memory))
        return self._carry_out(crew, (action for action in decision.actions if isinstance(action, Terminate)))

    def _take_stock(self, crew: Crew, algorithm: Algorithm[Any]) -> None:
        fleet, now, sizing, outlooks = self._fleet, self._fleet.now, self._sizing, {}
        for name in crew.members:
            carbon, watts = fleet.carbon.get(name), fleet.watts_per_node.get(name, 0)
            grams = spot_carbon(watts, now, now + timedelta(hours=1), carbon and carbon.mean(now, now)).co2_g
            sizing.amend(name, limit=sizing.limit(name), note=sizing.why_capped(name), co2_g_per_node_hour=grams)
            outlooks[name] = MemberOutlook(
                watts,
                carbon,
                sizing.members[name].turnaround,
                fleet.cost_per_node_hour.get(name),
                name == fleet.home_member,
            )
        if self._ensemble.deadline and fleet.is_released:
            for name in crew.members:
                sizing.amend(name, pace="hurry", pace_reason="Every hold is released")
        elif deadline := self._ensemble.deadline:
            queue, end_by = self._queue(crew), deadline - fleet.margin - 2 * timedelta(seconds=crew.check_seconds)
            windows = (each for name in crew.members for each in fleet.maintenance.get(name, ()))
            end_by -= time_lost(self._ensemble, windows, now, deadline)
            timing = Timing(fleet.now, self._ensemble.submitted_at, end_by, self._waited_seconds + crew.check_seconds)
            for name, (pace, why) in set_pace(
                queue, algorithm.work_left(queue), outlooks, timing, fleet.carbon_price
            ).items():
                sizing.amend(name, pace=pace, pace_reason=why)

    def _ask(self, crew: Crew, algorithm: Algorithm[Any], *, is_check: bool) -> Crew:
        if crew.verdict:
            return crew
        memory = algorithm.memory_type().model_validate(crew.memory)
        decision = (algorithm.check if is_check else algorithm.fill)(self._queue(crew), memory)
        crew = crew.model_copy(update={"memory": decision.memory.model_dump(mode="json")})
        return self._carry_out(crew, decision.actions)

    def _carry_out(self, crew: Crew, actions: Iterable[Action]) -> Crew:
        launched = Counter[Submit]()
        for action in actions:
            if isinstance(action, Scale | Submit) and action.member not in crew.members:
                raise ValueError(f"it named {action.member!r}, which is not a member that it rules")
            match action:
                case Scale(name, size, reason):
                    member = self._sizing.view(name)
                    size = max(member.min_size, min(size, max(member.size, member.ceiling)))
                    if size > member.size or member.pace not in _WIDE or not self._has_work_for(name):
                        self._sizing.resize(name, size, reason)
                case Submit():
                    launched[action] += self._launch(action)
                case Terminate(reason, has_failed):
                    crew = crew.model_copy(update={"verdict": reason or "It has ended", "has_failed": has_failed})
                case Recheck():
                    crew = self._recheck(crew, action)
        for submit, count in (+launched).items():
            entry = Entry(
                at=self._fleet.now,
                action="submit",
                reason=submit.reason,
                member=submit.member,
                group=submit.group,
                count=count,
            )
            self._sizing.history.append(entry)
        return crew

    def _recheck(self, crew: Crew, asked: Recheck) -> Crew:
        seconds = min(LONGEST_CHECK_SECONDS, max(SHORTEST_CHECK_SECONDS, asked.every_seconds))
        if seconds == crew.check_seconds:
            return crew
        why = f"{asked.reason}, so it is now checked every {seconds:g} s"
        self._sizing.history.append(Entry(at=self._fleet.now, action="recheck", reason=why))
        check_at = self._fleet.now + timedelta(seconds=seconds)
        return crew.model_copy(update={"check_seconds": seconds, "check_at": check_at})

    def _keep_pace(self, crew: Crew, algorithm: Algorithm[Any], *, is_check: bool) -> None:
        """Widen at once for a clean hour, however slowly the algorithm would, and learn what nobody stated."""
        work = algorithm.work_left(self._queue(crew))
        for member in map(self._sizing.view, crew.members):
            mine = [each for each in work if member.name in (each.group.on if member.pace == "hurry" else each.members)]
            wanted = member.busy + sum(
                each.count * each.group.nodes for each in mine if each.group.nodes <= member.limit
            )
            if is_check and member.pace in _WIDE and wanted > member.size:
                self._sizing.resize(member.name, wanted, self._sizing.members[member.name].pace_reason)
        board = Board(self._queue(crew))
        # A task out of its turn delays the others, so none is launched until there may be time to spare.
        has_time = all(member.pace != "hurry" for member in board.queue.members)
        if len(work) > 1 and has_time and has_seen_enough(board.queue):
            unknown = (each.group for each in work if each.count > 1 and is_unknown(each.group))
            for group in sorted(unknown, key=lambda each: -each.priority):
                any(board.launch(group, name, "To learn its runtime, for the deadline") for name in group.on)
        self._carry_out(crew, board.submits)

    def _top_up(self, crew: Crew, algorithm: Algorithm[Any]) -> None:
        """Deadlines outrank the algorithm: once time is short, no node stays free while a task that fits it waits."""
        if not any(self._sizing.members[name].pace == "hurry" for name in crew.members):
            return
        board = Board(self._queue(crew))
        for work in sorted(algorithm.work_left(board.queue), key=lambda each: -each.group.priority):
            for name in work.group.on:
                while board.launched[work.group.name] < work.count and board.launch(work.group, name, "Time is short"):
                    continue
        self._carry_out(crew, board.submits)

    def _settle(self, name: str, crew: Crew) -> None:
        """The sizes that hold whatever the algorithm says."""
        sizing, ensemble = self._sizing, self._ensemble
        member = sizing.members[name]
        least = member.spec.min_size
        if ensemble.phase is Phase.CANCELLED or crew.verdict:
            if not member.has_ended:
                sizing.resize(name, 0, crew.verdict or "It was cancelled", is_last=not sizing.busy[name])
        elif member.size < least:
            sizing.resize(name, least, f"Its minimum is {counted(least, 'node')}")
        elif ensemble.phase is Phase.PAUSED:
            sizing.resize(name, least, "It is paused")
            sizing.amend(name, pace="free", pace_reason="")
        elif name in self._fleet.closed or (ensemble.refused and not self._out):
            sizing.resize(name, least, "No task can be launched")
        elif member.pace == "narrow":
            sizing.resize(name, least, member.pace_reason)

    def _launch(self, submit: Submit) -> bool:
        group, member = self._groups[submit.group], self._sizing.view(submit.member)
        nodes, now = group.spec.nodes, self._fleet.now
        has_nodes = member.busy + nodes <= min(member.size, member.ceiling)
        may_use = member.name in group.on and submit.group not in member.barred
        if not (has_nodes and group.waiting and may_use and len(self._launches) < self._most_launches):
            return False
        job_id = self._ensemble.job_id(submit.group, index := group.launched)
        self._out[job_id] = Task(group=submit.group, member=member.name, index=index, nodes=nodes, launched_at=now)
        self._groups[submit.group] = group.model_copy(update={"launched": index + 1})
        self._sizing.busy[member.name] += nodes
        self._launches[job_id] = submit.reason
        return True

    def _has_work_for(self, member: str) -> bool:
        limit = self._sizing.view(member).limit
        return any(g.waiting and member in g.on and g.spec.nodes <= limit for g in self._groups.values())

    def _queue(self, crew: Crew) -> Queue:
        now, ensemble = self._fleet.now, self._ensemble
        running = defaultdict[tuple[str, str], list[float]](list)
        for job_id, task in self._out.items():
            running[task.group, task.member].append((now - self._fleet.started_at.get(job_id, now)).total_seconds())
        groups = []
        for name, group in self._groups.items():
            on = {
                member: Record(tally.succeeded, tally.failed, tuple(running[name, member]), tally.runtime)
                for member, tally in group.on.items()
                if member in crew.members
            }
            if on:
                spec = group.spec
                most = spec.max_runtime_minutes and 60 * spec.max_runtime_minutes * (1 + spec.retries)
                groups.append(Group(name, group.waiting, spec.nodes, spec.priority, on, group.stated_seconds, most))
        tallies = [tally for group in groups for tally in self._groups[group.name].on.values()]
        names = {group.name for group in groups}
        return Queue(
            members=[self._sizing.view(name) for name in crew.members],
            groups=groups,
            succeeded=sum(tally.succeeded for tally in tallies),
            failed=sum(tally.failed for tally in tallies),
            running=sum(task.group in names for task in self._out.values()),
            check_seconds=ensemble.spec.check_seconds,
            seed=ensemble.uid,
            carbon_price=self._fleet.carbon_price,
        )
