import pytest

from lowtide.errors import Refusal
from lowtide.resources import Resources
from lowtide_hub.admission.request import JobRequest
from tests.hub.makers import after, cluster, fleet_of, job

FLEET = fleet_of(cluster("gb", cpu=16, gpu=4), cluster("de", cpu=8))


def faults_of(**fields):
    with pytest.raises(Refusal) as refused:
        job(clusters=FLEET, **fields)
    return refused.value.faults


@pytest.mark.parametrize(
    ("fields", "field", "mend"),
    [
        ({"cpu": float("nan")}, "cpu", "NaN"),
        ({"cpu": -1}, "cpu", "above 0"),
        ({"cpu": True}, "cpu", "Change"),
        ({"cpu": None}, "cpu", "resources"),
        ({"mem_gb": -2}, "mem_gb", "0 or more"),
        ({"gpu": 0.5}, "gpu", "cannot be shared"),
        ({"runtime_minutes": 0}, "runtime_minutes", "above 0"),
        ({"runtime_minutes": 1e300}, "runtime_minutes", "or less"),
        ({"runtime_minutes": 60, "deadline_minutes": 59}, "deadline_minutes", "60 or more"),
        ({"deadline": "2030-01-31T12:30:00Z"}, "deadline", "2030-01-31T13:00:00Z"),
        ({"deadline": "2030-01-31T18:00:00"}, "deadline", "Z or an offset"),
        ({"deadline_minutes": 90, "not_before": "2030-01-31T13:00:00Z"}, "deadline_minutes", "120 or more"),
        ({"deadline_minutes": 90, "deadline": "2030-01-31T18:00:00Z"}, "deadline_minutes", "one of the two"),
        ({"affinity_clusters": ["GB"]}, "affinity_clusters", "'gb'"),
        ({"home_cluster": "mars"}, "home_cluster", "de, gb"),
        ({"deadline_mins": 90}, "deadline_mins", "'deadline_minutes'"),
        ({"command": "echo hello"}, "command", '"sh", "-c"'),
        ({"command": ["a\0b"]}, "command[0]", "Change"),
        ({"env": {"N": 3}}, "env.N", "quotes"),
        ({"job_id_": "x"}, "job_id_", "'job_id'"),
        ({"cpu": 17}, "cpu", "Ask for less"),
        ({"cpu": 9, "affinity_clusters": ["de"]}, "cpu", "widen"),
        ({"resources": {"cpu": "2", "memory": "512m"}}, "resources.memory", "512Mi"),
        ({"resources": {"cpu": "two", "memory": "1g"}}, "resources.cpu", "500m"),
        ({"resources": {"cpu": "2", "memory": "1g", "nvidia/gpu": 1}}, "resources.nvidia/gpu", "nvidia.com/gpu"),
        ({"resources": {"cpu": "2", "memory": "1g"}, "cpu": 2}, "cpu", "not both"),
        ({"scaling_group": "gpu"}, "scaling_group", "'default'"),
    ],
)
def test_bad_input_names_its_field_and_the_mend(fields, field, mend):
    [fault] = faults_of(**fields)
    assert fault.field == field
    assert mend in fault.suggestion


def test_a_job_larger_than_any_cluster_is_told_the_numbers():
    [fault] = faults_of(gpu=8)
    assert "needs 8 GPUs; gb has 4 GPUs, de has 0 GPUs" in fault.message


def test_independent_faults_are_reported_together():
    faults = faults_of(cpu=99, deadline_minutes=1, home_cluster="mars")
    assert {fault.rule for fault in faults} == {"scaling-group", "deadline", "known-cluster"}


@pytest.mark.parametrize(
    ("memory", "mem_gb"), [("8g", 8), ("8Gi", 8), ("512Mi", 0.5), ("8G", 8e9 / 2**30), (2**30, 1), ("1e9", 1e9 / 2**30)]
)
def test_quantities_keep_their_meaning(memory, mem_gb):
    admitted = job(clusters=FLEET, resources={"cpu": "500m", "memory": memory, "nvidia.com/gpu": "1"})
    assert admitted.spec.demand == Resources(cpu=0.5, mem_gb=mem_gb, gpu=1)


def test_a_deadline_counts_from_submission_and_may_equal_the_runtime():
    assert job(runtime_minutes=0.5, deadline_minutes=0.5).spec.deadline == after(0.5)
    assert job(deadline="2030-01-31T15:00:00+01:00").spec.deadline_minutes == 120


def test_spelling_out_a_default_does_not_make_another_body():
    plain = JobRequest(cpu=1, mem_gb=2, env={"A": "1", "B": "2"})
    assert JobRequest(cpu=1.0, mem_gb=2, retries=0, env={"B": "2", "A": "1"}).digest() == plain.digest()
    assert JobRequest(cpu=1, mem_gb=2, retries=1, env=plain.env).digest() != plain.digest()
