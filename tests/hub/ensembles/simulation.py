"""The hub's own admission and steps, on a simulated clock. A task is a runtime and an outcome."""

from datetime import timedelta

from lowtide.api.ensemble_spec import EnsembleSpec, MoreJobs
from lowtide.carbon import Kind, Series
from lowtide.parsing import parse
from lowtide.resources import Resources
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.ensembles import changes
from lowtide_hub.ensembles.admission import Admission
from lowtide_hub.ensembles.algorithms import BUILT_IN
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.ensembles.sizing import FleetSnapshot, with_first_sizes
from lowtide_hub.ensembles.step import take_step
from tests.hub.makers import NOON, cluster, fleet_of


def member(name="m", **fields):
    return {"name": name, "cluster": "gb", "node": {"cpu": 1, "mem_gb": 1}, "max_size": 4, **fields}


def group(name="a", count=1, **fields):
    return {"name": name, "count": count, **fields}


def body(algorithm="workload-demand", options=None, members=None, jobs=None, **fields):
    choice = {"name": algorithm, "options": options or {}}
    return {"name": "e", "algorithm": choice, "members": members or [member()], "jobs": jobs or [group()], **fields}


class Simulation:
    """Every step is checked against the invariants, and goes through JSON as a stored ensemble does."""

    def __init__(self, given, *, seconds=None, fails=None, cpu=8, model=None, uid="u", algorithms=BUILT_IN):
        self.seconds, self.fails = seconds or (lambda _task: 25), fails or (lambda _task: False)
        self.now, self.algorithms, self.clusters = (
            NOON,
            algorithms,
            fleet_of(cluster("gb", cpu=cpu, gpu=2), cluster("de", cpu=cpu)),
        )
        self.intensity, self.taken, self.closed = {"gb": (400,), "de": (50,)}, {}, {}
        self.kinds, self.money = {"gb": Kind(), "de": Kind()}, {}
        self.launched, self.history, self.ends, self.most_out = {}, [], {}, 0
        self.ensemble = self._admission().admit(parse(EnsembleSpec, given), uid, model or {})
        self.ensemble = with_first_sizes(self.ensemble, self._fleet())

    @property
    def order(self):
        return "".join(task.group for task in self.launched.values())

    @property
    def sizes(self):
        """The second and the new size, for each change."""
        return [((e.at - NOON).total_seconds(), e.size) for e in self.history if e.size is not None]

    def on(self, name):
        return sum(task.member == name for task in self.launched.values())

    def change(self, edit):
        self.ensemble, _ = edit(self.ensemble, self.now)

    def admit_more(self, *jobs):
        return self._admission().more_groups(self.ensemble, parse(MoreJobs, {"jobs": jobs}).jobs)

    def add(self, *jobs):
        self.ensemble, _ = changes.add_groups(self.ensemble, self.admit_more(*jobs), self.now)

    def run(self, until=None):
        """To that second, or else to its end."""
        stop = NOON + timedelta(seconds=10_000 if until is None else until)
        while self.ensemble.due_at and (at := max(self.now, min([self.ensemble.due_at, *self.ends.values()]))) <= stop:
            self.now = at
            self._step()
        assert until is not None or self.ensemble.ended_at, f"it stalled after {self.history[-3:]}"
        self.now = stop
        return self

    def _step(self):
        results = {job_id: self._result(job_id) for job_id, at in list(self.ends.items()) if at <= self.now}
        self.ensemble = changes.count_results(self.ensemble, results, self.now)
        step = take_step(self.ensemble, self._fleet(), self.algorithms)
        self.ensemble = Ensemble.model_validate_json(step.ensemble.model_dump_json())
        assert self.ensemble == step.ensemble
        self.history += step.history
        for job_id in step.launches:
            assert job_id not in self.launched
            task = self.launched[job_id] = self.ensemble.out[job_id]
            self.ends[job_id] = self.now + timedelta(seconds=self.seconds(task))
        self.most_out = max(self.most_out, len(self.ends))
        self._check_invariants()

    def _check_invariants(self):
        ensemble = self.ensemble
        assert ensemble.out.keys() == self.ends.keys()
        assert all(entry.reason for entry in self.history)
        assert all(each.waiting >= 0 for each in ensemble.groups.values())
        assert all(self._held(name).fits(each.declared) for name, each in self.clusters.items())
        is_ending = ensemble.phase == "Cancelled" or any(crew.verdict for crew in ensemble.crews)
        for name, each in ensemble.members.items():
            assert ensemble.busy(name) <= each.size <= each.spec.largest_size
            assert each.size >= each.spec.min_size or is_ending or each.note

    def _result(self, job_id):
        task = self.launched[job_id]
        outcome, seconds = "failed" if self.fails(task) else "succeeded", self.seconds(task)
        return changes.Result(outcome, self.ends.pop(job_id), seconds, seconds)

    def _admission(self):
        template = Submission(JobRequest(), "task", Catalog(self.clusters), self.now)
        return Admission(Pipeline(), self.algorithms, template)

    def _held(self, name):
        members = (each for each in self.ensemble.members.values() if each.spec.cluster == name)
        return Resources.total(each.footprint.times(each.size) for each in members)

    def _fleet(self):
        homes = {name: each.spec.cluster for name, each in self.ensemble.members.items()}
        known = {"start": NOON, "step_seconds": 600, "basis": "actual", "source": "test"}
        return FleetSnapshot(
            now=self.now,
            room={n: c.declared - self._held(n) - self.taken.get(n, Resources()) for n, c in self.clusters.items()},
            closed=self.closed,
            watts_per_node=dict.fromkeys(homes, 100),
            carbon={
                name: Series(zone=home, values=self.intensity[home], kind=self.kinds[home], **known)
                for name, home in homes.items()
            },
            started_at={job_id: task.launched_at for job_id, task in self.ensemble.out.items()},
            **self.money,
        )
