"""Random fleets, carbon and jobs, through admission, the planner and the receipt."""

import random
from collections import Counter
from copy import copy
from datetime import timedelta

import numpy as np
import pytest

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.carbon import Kind
from lowtide.errors import Refusal
from lowtide.messages.planning import QuoteJob
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.receipts.bills import bill_of_one_run
from lowtide_hub.receipts.pricing import price
from lowtide_hub.scheduling.engine_terms import offers, waiting_on
from tests.engine.snapshots import quote_job
from tests.hub.makers import NOON, fleet_of, job

RULES = rules_from(EngineSettings())
HOURS = 12
GPU_TYPES = ["a100", "t4", "h100"]
KINDS = [Kind(), Kind(signal="average", scope="direct"), Kind(scope="life-cycle"), Kind(signal="marginal")]


class Case:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.clusters = fleet_of(*(self._cluster(f"c{n}", rng) for n in range(rng.randint(1, 5))))
        self.carbon = {name: self._curve(rng) for name in self.clusters}
        self.body = {
            "cpu": rng.choice([1, 4, 8]),
            "gpu": rng.choice([0, 2, 2]),
            "runtime_minutes": rng.choice([20, 60, 150]),
            "deadline_minutes": rng.choice([None, 300, 600]),
            "affinity_clusters": rng.sample(sorted(self.clusters), rng.randint(0, len(self.clusters))),
        }
        self.body["gpu_type"] = rng.sample(GPU_TYPES, rng.choice([0, 0, 1, 2])) if self.body["gpu"] else []

    @staticmethod
    def _cluster(name, rng):
        totals = {"cpu_total": rng.choice([4, 16, 16]), "mem_total_gb": 64, "gpu_total": rng.choice([0, 4, 4])}
        power = {"watt_cpu": rng.uniform(1, 30), "watt_gpu": rng.uniform(70, 400), "pue": rng.uniform(1, 2)}
        assumed = [figure for figure in power if rng.random() < 0.3]
        closed = rng.random() < 0.15
        gpus = {
            each: {"count": rng.choice([1, 4, 4]), "watts": rng.choice([None, rng.uniform(50, 700)])}
            for each in rng.sample(GPU_TYPES, rng.randint(0, 2))
        }
        spec = ClusterSpec(
            name=name, geolocation=name, resources=totals, gpus=gpus, cordoned=closed, assumed=assumed, **power
        )
        return Cluster(spec=spec)

    @staticmethod
    def _curve(rng):
        gaps = rng.choice([0, 0, 0, 0.3])
        values = [np.nan if rng.random() < gaps else rng.uniform(0, 900) for _ in range(HOURS)]
        return Curve("test", NOON, timedelta(hours=1), np.array(values), kind=rng.choice(KINDS))

    def admitted(self, home):
        try:
            return job(clusters=self.clusters, home_cluster=home, **self.body)
        except Refusal:
            return None

    def place_of(self, admitted):
        if not (found := eligibility(admitted, self.clusters, NOON)).usable:
            return None
        waiting = waiting_on(admitted, found, self.clusters)
        return quote_job(
            QuoteJob(now=NOON, offers=offers(self.clusters, [], NOON), job=waiting), self.carbon, RULES
        ).place

    def receipt(self, admitted, place):
        baseline = baseline_for(admitted, self.clusters, NOON)
        site = self.clusters[place.cluster].site_for(place.gpu_type)
        bill = bill_of_one_run(admitted, site, place.start, baseline)
        read = {
            span: self.carbon[span.zone].series(span.zone, span.start, span.end, now=NOON, most_values=100)
            for span in bill.spans
        }
        return price(bill, read)

    def has_gap(self, line):
        first, last = ((moment - NOON) / timedelta(hours=1) for moment in (line.start, line.end))
        return np.isnan(self.carbon[line.site.zone].values[int(first) : int(np.ceil(last))]).any()

    def is_marginal(self, name):
        return self.carbon[name].kind.signal == "marginal"

    def placed(self):
        """The job with each home that it may name, and with none."""
        admitted = filter(None, map(self.admitted, (None, *self.clusters)))
        return [(each, place) for each in admitted if (place := self.place_of(each))]


@pytest.fixture(scope="module")
def cases():
    return [(case, case.placed()) for case in map(Case, range(700))]


def test_no_saving_rests_on_a_filled_or_unlike_value_or_on_a_guess(cases):
    seen = Counter()
    for case, placed in cases:
        for admitted, place in placed:
            receipt = case.receipt(admitted, place)
            [run], [baseline] = receipt.runs, receipt.baseline
            is_filled = case.has_gap(run) or case.has_gap(baseline)
            is_unlike = case.is_marginal(run.site.zone) != case.is_marginal(baseline.site.zone)
            assert (receipt.saved_g is None) == (receipt.baseline_co2_g is None) == bool(is_filled or is_unlike)
            if is_guess := {"watt_cpu", "pue"} <= {*run.site.assumed, *baseline.site.assumed}:
                assert baseline.watts == pytest.approx(run.watts)
            seen.update(filled=int(is_filled), unlike=is_unlike, guess=is_guess, saved=(receipt.saved_g or 0) > 0)
    assert min(seen.values()) >= 10


def test_a_job_is_planned_only_on_a_type_that_it_allows_and_that_has_enough(cases):
    typed = [(case, place) for case, placed in cases for _, place in placed if case.body["gpu"]]

    assert sum(bool(place.gpu_type) for _, place in typed) >= 100
    for case, place in typed:
        assert not case.body["gpu_type"] or place.gpu_type in case.body["gpu_type"]
        assert case.clusters[place.cluster].most_of(place.gpu_type) >= case.body["gpu"]


def test_no_saving_depends_on_the_watts_of_a_type_that_the_job_did_not_run_on(cases):
    changed = 0
    for case, placed in cases:
        for admitted, place in placed:
            hungrier = copy(case)
            hungrier.clusters = {name: _hungrier(each, place.gpu_type) for name, each in case.clusters.items()}
            receipt = case.receipt(admitted, place)
            assert hungrier.receipt(admitted, place).saved_g == receipt.saved_g
            changed += receipt.saved_g is not None and receipt.baseline[0].site.gpu_type != place.gpu_type
    assert changed >= 20


def _hungrier(cluster, spared):
    """The cluster with ten kilowatts stated for each of its GPUs, but for those of one type."""
    spec = cluster.spec.model_dump()
    spec["gpus"] = {name: each | ({} if name == spared else {"watts": 1e4}) for name, each in spec["gpus"].items()}
    return Cluster(spec=ClusterSpec(**spec | ({"watt_gpu": 1e4} if spared else {})))


def test_an_assumed_saving_never_exceeds_what_any_possible_home_would_give(cases):
    compared = 0
    for case, placed in cases:
        for homeless, place in placed[:1]:
            claimed = case.receipt(homeless, place).saved_g
            for at_home, _ in placed[1:]:
                if case.clusters[at_home.home].spec.cordoned or claimed is None:
                    continue
                if (given := case.receipt(at_home, place).saved_g) is None:
                    assert case.is_marginal(at_home.home) != case.is_marginal(place.cluster)
                else:
                    compared += 1
                    assert claimed <= given + 1e-9
    assert compared >= 100


def test_on_an_idle_fleet_a_job_keeps_to_its_homes_kind(cases):
    kept = [
        case.is_marginal(place.cluster) == case.is_marginal(admitted.home)
        for case, placed in cases
        for admitted, place in placed
        if admitted.home and not case.clusters[admitted.home].spec.cordoned
    ]
    assert len(kept) >= 100
    assert all(kept)
