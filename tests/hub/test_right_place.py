"""A job goes only to a cluster that can give it its image, its folders and its account."""

from dataclasses import replace

import pytest

from lowtide.api.ensemble_spec import EnsembleSpec, GroupSpec
from lowtide.errors import Refusal
from lowtide.messages.runs import CheckFit, Fit
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import read_request
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.ensembles.admission import Admission
from lowtide_hub.ensembles.model import Task
from lowtide_hub.ensembles.tasks import admit_task
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.plugins import algorithms
from rigs.waiting import eventually
from tests.hub.conftest import on_sqlite, refused
from tests.hub.makers import NOON, cluster, cluster_body, fleet_of, job

HERE = cluster("here", executor="local")
MIXED = fleet_of(HERE, cluster("gb"))
MOUNTS = [{"path": "/data", "vfolder": "data"}]
NEEDS = [{"image": "python:2.7"}, {"image": "busybox:latest"}, {"privileged": True}, {"service_account": "ml"}]


def ensemble(*clusters, **group):
    members = [{"name": name, "cluster": name, "node": {"cpu": 1, "mem_gb": 1}} for name in clusters]
    return {"name": "e", "members": members, "jobs": [{"name": "g", "command": ["true"], **group}]}


def submission(clusters, **fields):
    return Submission(read_request({"cpu": 1, "mem_gb": 1, **fields}).request, "a", Catalog(clusters), NOON)


async def only_on_de(question):
    [needed] = question.needs
    return Fit(lacks="" if question.access.cluster == "de" else f"it has no {needed.kind} {needed.name}")


@pytest.fixture
async def claim_on_de(hub):
    await hub.bus.serve(CheckFit, only_on_de)
    await hub.add("clusters", **cluster_body("de"))
    await hub.add("folders", "data", claim="corpus")


@pytest.mark.parametrize("need", NEEDS)
def test_a_local_cluster_is_no_choice_even_when_it_is_the_last_one_open(need):
    waiting = job(clusters=MIXED, command=["true"], **need)
    assert eligibility(waiting, fleet_of(HERE, cluster("gb", cordoned=True)), NOON).usable == ()
    assert "here" not in [site.cluster for site in baseline_for(waiting, MIXED, NOON).sites]


@pytest.mark.parametrize("need", NEEDS)
def test_a_job_that_only_local_clusters_could_take_is_refused(need):
    with pytest.raises(Refusal) as refusal:
        job(clusters=fleet_of(HERE), command=["true"], **need)
    assert [fault.field for fault in refusal.value.faults] == list(need)


def test_a_local_cluster_is_no_home_for_an_image_and_the_plan_says_why_it_lost():
    with pytest.raises(Refusal, match="cannot run an image"):
        job(clusters=MIXED, image="python:2.7", command=["true"], home_cluster="here")
    found = eligibility(job(clusters=MIXED, image="python:2.7", command=["true"]), MIXED, NOON)
    assert (found.usable, found.ruled_out) == (("gb",), {"here": "a local cluster cannot run an image"})


@pytest.mark.parametrize(("named", "usable"), [({}, ("here", "gb")), ({"image": "busybox"}, ("gb",))])
def test_an_image_that_a_preparer_gives_rules_out_nothing(named, usable):
    def mirror(spec, _):
        return spec.model_copy(update={"image": f"mirror.example/{spec.image}"})

    pipeline = Pipeline(preparers={**Pipeline().preparers, "mirror": mirror})
    assert eligibility(pipeline.admit(submission(MIXED, command=["true"], **named)), MIXED, NOON).usable == usable


def test_a_job_that_was_stored_with_an_image_keeps_its_clusters():
    stored = job(clusters=MIXED, command=["true"])
    how = replace(stored.spec.runs_as, image="python:2.7")
    stored = stored.model_copy(update={"spec": replace(stored.spec, runs_as=how)})
    assert eligibility(stored, MIXED, NOON).usable == ("here", "gb")


def test_a_group_that_was_stored_with_an_image_keeps_its_members():
    setting = submission(fleet_of(HERE))
    admission = Admission(Pipeline(), algorithms(), replace(setting, catalog=Catalog(fleet_of(cluster("here")))))
    stored = admission.admit(EnsembleSpec(**ensemble("here", image="python:2.7")), "uid", {})
    task = Task(group="g", member="here", index=0, nodes=1, launched_at=NOON)
    assert admit_task(stored, task, Pipeline(), setting).spec.may_use(HERE)
    assert replace(admission, template=setting).more_groups(stored, [GroupSpec(name="g", count=2)])["g"].count == 2


@on_sqlite
@pytest.mark.usefixtures("claim_on_de")
@pytest.mark.parametrize(
    ("need", "lacking"), [({"mounts": MOUNTS}, "PersistentVolumeClaim corpus"), (NEEDS[-1], "ServiceAccount ml")]
)
async def test_a_job_goes_only_where_its_claim_or_account_is(hub, need, lacking):
    await hub.submit(**need)
    record = await hub.record_once(lambda record: record["status"]["cluster"])
    assert record["status"]["cluster"] == "de"
    assert [(each["cluster"], each["reason"]) for each in record["metadata"]["alternatives"]] == [
        ("gb", f"it has no {lacking}")
    ]


@pytest.mark.parametrize(
    ("fit", "home", "places", "compared_with"),
    [
        (Fit(lacks="no"), None, ["de"], ["de"]),
        (Fit(unverified="?"), None, ["de"], ["de"]),
        (Fit(unverified="?"), "gb", ["gb", "de"], ["gb"]),
    ],
)
def test_the_baseline_counts_a_cluster_only_if_the_plan_could_use_it(fit, home, places, compared_with):
    clusters = fleet_of(cluster("gb"), cluster("de"))
    waiting = job(clusters=clusters, service_account="ml", home_cluster=home)
    waiting = waiting.model_copy(update={"fits": {"gb": fit, "de": Fit()}})
    assert list(eligibility(waiting, clusters, NOON).usable) == places
    baseline = baseline_for(waiting, clusters, NOON)
    assert [site.cluster for site in baseline.sites] == compared_with


@on_sqlite
@pytest.mark.usefixtures("claim_on_de")
@pytest.mark.parametrize(("other", "need"), [("here", {"image": "python:2.7"}), ("gb", {"mounts": MOUNTS})])
async def test_an_ensembles_group_gets_only_the_members_that_can_run_it(hub, other, need):
    await hub.add("clusters", **cluster_body("here", executor="local", carbon_intensity=1))
    assert refused(await hub.call("POST", "ensembles", ensemble(other, **need))) == [
        ("member", f"jobs[0].{next(iter(need))}")
    ]

    body = ensemble(other, "de", count=2, **need)
    body["members"] = [each | {"min_size": 2, "max_size": 2} for each in body["members"]]
    (await hub.call("POST", "ensembles", body)).raise_for_status()

    async def launched():
        records = (await hub.get("appwrappers", ensemble="e"))["appwrappers"]
        return len(records) == 2 and records

    assert [each["status"]["cluster"] for each in await eventually(launched)] == ["de", "de"]
