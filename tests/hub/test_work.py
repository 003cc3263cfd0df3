"""A job's work: its pod sets, how it runs, and how that is stored."""

import json
from dataclasses import replace
from importlib import import_module

import pytest
from sqlalchemy import select, text

from lowtide.api.catalog import Folder, ScalingGroup
from lowtide.api.job_spec import JobSpec, TaskOf
from lowtide.resources import Resources
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate, upgrade
from lowtide_hub.admission import preparers
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import read_request
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.jobs.flat import flat_fields
from lowtide_hub.jobs.kinds import as_task
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.work import PodSet
from lowtide_hub.store import MIGRATIONS, schema
from tests.hub.makers import NOON, cluster, fleet_of, job, running
from tests.hub.manifests.makers import asking, k8s_job

SIZE = {"cpu": 2, "mem_gb": 0.1}
THREE = SIZE | {"cluster_size": 3}
MANIFEST = k8s_job(spec={"parallelism": 3, "completions": 3}, containers=[asking(2, "100M")])
MOUNTS = [{"path": "/data", "vfolder": "data"}]
BODIES = {
    "plain": SIZE,
    "command": SIZE | {"gpu": 1, "image": "a:1", "command": ["echo", "naïve"], "env": {"A": "b"}, "mounts": MOUNTS},
    "terms": SIZE | {"deadline_minutes": 600, "priority": -3, "retries": 2, "migratable": True, "data_gb": 5},
    "multi-node": THREE | {"ssh": True, "service_account": "own", "privileged": True},
    "multi-container": THREE | {"cluster_mode": "multi-container"},
    "one of many": SIZE | {"cluster_mode": "multi-node"},
    "manifest": {"manifest": MANIFEST},
    "adopted": {"manifest": MANIFEST, "home_cluster": "gb", "in_place": {"uid": "u", "created_at": NOON}},
}


def admitted(body, overhead_percent=10):
    """The job, and the flat spec that its last preparer saw, with its size settled."""
    seen = []

    def look(spec, submission):
        seen.append(spec.model_copy(update=submission.size._asdict()))
        return spec

    groups = fleet_of(ScalingGroup(name="default", overhead_percent=overhead_percent))
    catalog = Catalog(fleet_of(cluster("gb", cpu=99, gpu=1)), groups, fleet_of(Folder(name="data", claim="data")))
    submission = Submission(read_request(body).request, "a", catalog, NOON)
    made = Pipeline(preparers=preparers.BUILT_IN | {"look": look}).admit(submission)
    return made, seen[0].model_copy(update={"may_run_locally": made.spec.may_run_locally})


def every_kind():
    found = [admitted(body, overhead) for body in BODIES.values() for overhead in (0, 10)]
    (made, flat), of = admitted(THREE), TaskOf(ensemble="e", group="g", member="m", node_selector={"pool": "a"})
    task = made.model_copy(update={"spec": replace(made.spec, runs_as=as_task(made.spec.runs_as, of))})
    return [*found, (task, flat.model_copy(update={"task": of}))]


def test_a_stored_job_of_any_kind_still_shows_all_that_its_preparers_saw():
    for made, flat in every_kind():
        read = Job.model_validate_json(made.as_stored())
        assert read == made
        assert JobSpec(**flat_fields(read.spec)) == flat


@pytest.mark.parametrize(
    ("name", "pods", "cpu"),
    [("plain", 1, 2.2), ("multi-node", 3, 2.2), ("multi-container", 1, 6.6), ("manifest", 3, 2.2)],
)
def test_a_pod_set_counts_pods_and_not_containers(name, pods, cpu):
    [pod_set] = admitted(BODIES[name])[0].spec.pod_sets
    assert (pod_set.count, pod_set.size.cpu) == (pods, cpu)


def test_demand_is_the_sum_of_unlike_pod_sets():
    head, workers = PodSet(Resources(cpu=1, mem_gb=16)), PodSet(Resources.of({"cpu": 2.2, "a.io/tpu": 4}), 3)
    work = replace(job().spec, pod_sets=(head, workers))
    assert (work.pods, work.demand) == (4, Resources.of({"cpu": 7.6, "mem_gb": 16, "a.io/tpu": 12}))
    assert work.largest_pod == Resources.of({"cpu": 2.2, "mem_gb": 16, "a.io/tpu": 4})


def test_defaults_are_left_out_only_until_a_gate_opens():
    assert "hurried" not in json.loads(job().as_stored())
    site = json.loads(running(job()).as_stored())["attempts"][0]["site"]
    assert site["watt_gpu"] == 250


async def test_flat_documents_of_every_kind_are_migrated_page_by_page(hub_settings):
    kinds, page = every_kind(), import_module("lowtide_hub.store.migrations.versions.0013_pod_sets").PAGE
    kinds *= page // len(kinds) + 1
    documents = [made.model_dump(mode="json") | {"spec": flat.model_dump(mode="json")} for made, flat in kinds]
    insert = text(
        "INSERT INTO jobs (job_id, version, state, phase, team, cpu, mem_gb, gpu, estimated_co2_g, document)"
        " VALUES (:id, 0, 'waiting', 'Pending', 'admin', 0, 0, 0, 0, :document)"
    )
    async with open_database(hub_settings, "hub") as database:
        async with database.write() as connection:
            await connection.run_sync(upgrade, "hub", MIGRATIONS, "0011")
            await connection.execute(
                insert, [{"id": str(n), "document": json.dumps(x)} for n, x in enumerate(documents)]
            )
        await migrate(database, "hub", MIGRATIONS)
        async with database.read() as connection:
            found = list(await connection.scalars(select(schema.jobs.c.document).order_by(schema.jobs.c.number)))
    assert found == [made for made, _ in kinds]
