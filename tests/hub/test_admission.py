import pytest
from cryptography.hazmat.primitives.serialization import load_ssh_private_key, load_ssh_public_key

from lowtide.api.catalog import Folder, ScalingGroup
from lowtide.api.teams import TeamSpec
from lowtide.errors import Refusal
from lowtide.resources import Resources
from lowtide_hub.admission import preparers, validators
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import JobRequest, read_request
from lowtide_hub.admission.submission import ClusterRules, Submission
from lowtide_hub.api.records import job_record
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.jobs.flat import work_of
from tests.hub.makers import NOON, after, cluster, fleet_of, job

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
        ({"runtime_minutes": 60, "deadline": "2030-01-31T12:30:00Z"}, "deadline", "2030-01-31T13:00:00Z"),
        ({"deadline": "2030-01-31T18:00:00"}, "deadline", "Z or an offset"),
        ({"runtime_minutes": 60, "deadline_minutes": 90, "not_before": after(60)}, "deadline_minutes", "120 or more"),
        ({"deadline_minutes": 30, "not_before": after(60)}, "deadline_minutes", "past 2030-01-31T13:00:00Z"),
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
        ({"deadline": "2999-12-31T23:00:00-05:00"}, "deadline", "nearer"),
        ({"not_before": "1970-01-01T00:00:00+05:00"}, "not_before", "nearer"),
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
    faults = faults_of(cpu=99, runtime_minutes=2, deadline_minutes=1, home_cluster="mars")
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


RED = TeamSpec(name="red", domain="lab", namespace="red-jobs", service_accounts=["trainer"], quota={"cpu": 12})
FOLDERS = [
    Folder(name="data", claim="data-claim", sub_path="sets/one", mode="rw"),
    Folder(name="models"),
    Folder(name="blue-data", teams=["blue"]),
    Folder(name="scratch", host_path="/mnt/scratch"),
]


def admit(groups=({"name": "default"},), caller=RED, pipeline=None, **fields):
    read = read_request(({} if "resources" in fields else {"cpu": 2, "mem_gb": 8}) | fields)
    clusters = FLEET | fleet_of(cluster("desk", executor="local"))
    catalog = Catalog(clusters, fleet_of(*(ScalingGroup(**group) for group in groups)), fleet_of(*FOLDERS))
    rules = ClusterRules(max_size=8, image_modes={"legacy/*": ("single-node",)})
    submission = Submission(read.request, "a", catalog, NOON, caller, cluster_rules=rules)
    return job_record((pipeline or Pipeline()).admit(submission, read.faults), NOON).spec


def refusal_of(*groups, **fields):
    with pytest.raises(Refusal) as refused:
        admit(groups or [{"name": "default"}], **fields)
    return refused.value.faults


def mount(path="/data", vfolder="data", **fields):
    return {"path": path, "vfolder": vfolder, **fields}


@pytest.mark.parametrize(
    ("fields", "rule", "field", "value"),
    [
        ({"cluster_size": 0}, "cluster-mode", "cluster_size", 0),
        ({"cluster_size": 9, "cpu": 1, "mem_gb": 1}, "cluster-mode", "cluster_size", 9),
        ({"cluster_mode": "swarm"}, "cluster-mode", "cluster_mode", "swarm"),
        ({"cluster_size": 2, "cluster_mode": "single-node"}, "cluster-mode", "cluster_mode", "single-node"),
        ({"cluster_size": 2, "image": "legacy/solver:1"}, "cluster-mode", "cluster_mode", "multi-node"),
        ({"mounts": [mount("data")]}, "mounts", "mounts[0].path", "data"),
        ({"mounts": [mount("/a/../b")]}, "mounts", "mounts[0].path", "/a/../b"),
        ({"mounts": [mount("/.")]}, "mounts", "mounts[0].path", "/."),
        ({"mounts": [mount(), mount("//data/./", "models")]}, "mounts", "mounts[1].path", "//data/./"),
        ({"mounts": [mount(vfolder="nothing")]}, "mounts", "mounts[0].vfolder", "nothing"),
        ({"mounts": [mount(vfolder="blue-data")]}, "mounts", "mounts[0].vfolder", "blue-data"),
        ({"mounts": [mount(vfolder="scratch")]}, "mounts", "mounts[0].vfolder", "scratch"),
        ({"mounts": [mount(vfolder="models", mode="rw")]}, "mounts", "mounts[0].mode", "rw"),
        ({"mounts": [mount(claim="blue-data")]}, "unknown-field", "mounts[0].claim", "blue-data"),
        ({"namespace": "blue-jobs"}, "unknown-field", "namespace", "blue-jobs"),
        ({"may_run_locally": True}, "unknown-field", "may_run_locally", True),
        ({"affinity_clusters": ["desk"]}, "scaling-group", "scaling_group", None),
        ({"priority": 11}, "privileges", "priority", 11),
        ({"privileged": True}, "privileges", "privileged", True),
        ({"service_account": "blue-trainer"}, "privileges", "service_account", "blue-trainer"),
        ({"team": "blue"}, "privileges", "team", "blue"),
        ({"cpu": 7, "cluster_size": 2}, "quota", "cpu", 14),
    ],
)
def test_each_validator_names_its_rule_field_and_value(fields, rule, field, value):
    [fault] = refusal_of(**fields)
    assert (fault.rule, fault.field, fault.value) == (rule, field, value)
    assert fault.suggestion


def test_a_team_gets_what_an_admin_has_allowed_it():
    rights = {"allow_local": True, "allow_host_paths": True, "allow_privileged": True, "max_priority": 50}
    asked = {"privileged": True, "priority": 50, "service_account": "trainer"}
    spec = admit(caller=RED.model_copy(update=rights), mounts=[mount(vfolder="scratch")], **asked)
    assert (spec.privileged, spec.mounts[0].host_path) == (True, "/mnt/scratch")
    assert admit(caller=RED.model_copy(update=rights), affinity_clusters=["desk"]).may_run_locally


def test_a_team_that_names_no_cluster_is_still_kept_off_local_ones():
    spec = work_of(admit())
    assert spec.may_use(cluster("gb"))
    assert not spec.may_use(cluster("desk", executor="local"))


def test_one_refusal_holds_the_faults_of_every_rule_and_of_fields_that_cannot_be_read():
    mounts = [mount("data", mode="write")]
    faults = refusal_of(
        cpu=99, retries="many", cluster_size=0, mounts=mounts, priority=99, runtime_minutes=2, deadline_minutes=1
    )
    assert [fault.field for fault in faults] == [
        "retries", "deadline_minutes", "cluster_size", "mounts[0].path", "mounts[0].mode", "cpu", "priority", "cpu",
    ]  # fmt: skip


def test_the_default_of_a_field_that_cannot_be_read_is_not_blamed():
    [fault] = refusal_of({"name": "default", "images": ["python"]}, image="python 3")
    assert fault.rule == "valid-value"


def test_preparers_fill_in_defaults_and_ownership():
    spec = admit(deadline_minutes=90)
    assert (spec.team, spec.user, spec.project, spec.namespace) == ("red", "red", "default", "red-jobs")
    assert (spec.image, spec.deadline, spec.cluster_mode) == ("busybox:latest", after(90), "single-node")
    assert spec.ssh_keys is None


@pytest.mark.parametrize(
    ("asked", "mode", "network"),
    [(None, "multi-node", "headless-service"), ("multi-container", "multi-container", "loopback")],
)
def test_several_containers_get_a_mode_roles_and_a_network(asked, mode, network):
    spec = admit(cluster_size=3, cluster_mode=asked)
    assert (spec.cluster_mode, spec.cluster_config.network) == (mode, network)
    assert spec.cluster_config.roles == ("main", "worker", "worker")


def test_each_job_that_asks_gets_a_key_pair_of_its_own():
    keys = admit(ssh=True).ssh_keys
    assert load_ssh_private_key(keys.private.encode(), None).public_key() == load_ssh_public_key(keys.public.encode())
    assert admit(ssh=True).ssh_keys != keys


def test_mounts_become_claims_under_the_groups_home_path():
    mounts = [mount("/data/", mode="rw"), mount("/m", "models")]
    spec = admit([{"name": "default", "home_path": "/home/user"}], mounts=mounts)
    assert [(each.path, each.claim, each.sub_path, each.read_only) for each in spec.mounts] == [
        ("/home/user/data", "data-claim", "sets/one", False),
        ("/home/user/m", "models", None, True),
    ]


UNFIT = {
    "is not active": {"name": "default", "active": False},
    "does not allow the image busybox:latest": {"name": "ml", "images": ["ml/*"]},
    "cannot mount the folder 'data'": {"name": "bare", "folders": []},
    "has no cluster": {"name": "empty", "clusters": []},
    "offers it only local clusters": {"name": "desks", "clusters": ["desk"]},
    "has too little: it needs 1 GPUs; de has 0": {"name": "cpus", "clusters": ["de"]},
}


CLOSED = ({"name": "blues", "teams": ["blue"]}, {"name": "office", "domains": ["office"]})


def test_when_no_group_fits_each_open_one_is_listed_with_why():
    [fault] = refusal_of(*UNFIT.values(), *CLOSED, gpu=1, mounts=[mount()])
    assert not any(group["name"] in fault.message for group in CLOSED)
    for why, group in UNFIT.items():
        assert f"{group['name']!r} {why}" in fault.message


def test_the_first_group_that_fits_takes_the_job_unless_it_names_one():
    groups = [*UNFIT.values(), *CLOSED, {"name": "gpus"}, {"name": "spare"}]
    assert admit(groups, gpu=1, mounts=[mount()]).scaling_group == "gpus"
    assert admit(groups, scaling_group="spare").scaling_group == "spare"


@pytest.mark.parametrize("name", ["default", "blues", "missing"])
def test_a_named_group_must_exist_be_active_and_be_allowed(name):
    [fault] = refusal_of(*list(UNFIT.values())[:2], {"name": "spare"}, scaling_group=name)
    assert (fault.field, fault.value, fault.suggestion) == ("scaling_group", name, "Use the scaling group 'spare'")


def test_overhead_counts_against_room_and_quota():
    faults = refusal_of({"name": "default", "overhead_percent": 10}, cpu=15, caller=None)
    assert "needs 16.5 CPUs" in faults[0].message
    assert refusal_of({"name": "default", "overhead_percent": 10}, cpu=12)[0].value == 13.2


def setting(**changes):
    return Pipeline(preparers=preparers.BUILT_IN | {"mine": lambda spec, _: spec.model_copy(update=changes)})


@pytest.mark.parametrize(
    ("pipeline", "stage", "expected"),
    [
        (Pipeline(validators.BUILT_IN | {"mine": lambda _: 1 / 0}), "validate", "the faults that it found"),
        (Pipeline(preparers=preparers.BUILT_IN | {"mine": lambda *_: None}), "prepare", "a valid JobSpec"),
        (setting(cpu=-1), "prepare", "a valid JobSpec"),
    ],
)
def test_a_rule_that_breaks_names_the_stage_the_input_and_what_was_expected(pipeline, stage, expected):
    [fault] = refusal_of(pipeline=pipeline, env={"PASSWORD": "secret"})
    assert f"the {stage} stage failed in 'mine' on this job; it expected {expected}" in fault.message
    assert fault.value == {"cpu": 2, "mem_gb": 8}


def test_what_an_operators_preparer_changes_is_validated_again():
    assert [fault.rule for fault in refusal_of(pipeline=setting(cpu=13))] == ["quota"]


def test_what_follows_from_an_operators_change_is_worked_out_again():
    groups = [{"name": "default"}, {"name": "homes", "home_path": "/home"}]
    pipeline = setting(cluster_size=2, scaling_group="homes", deadline=after(120))
    spec = admit(groups, pipeline=pipeline, mounts=[mount()], deadline_minutes=90)
    assert (spec.cluster_mode, spec.cluster_config.roles, spec.total.cpu) == ("multi-node", ("main", "worker"), 4)
    assert (spec.scaling_group, spec.mounts[0].path, spec.deadline_minutes) == ("homes", "/home/data", 120)
