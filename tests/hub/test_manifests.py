from datetime import timedelta
from itertools import permutations

import pytest

from lowtide.messages.runs import CheckFit, Fit
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.ensembles.changes import Result
from lowtide_hub.ensembles.tasks import result_of
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.scheduling.engine_terms import waiting_on
from tests.hub.conftest import on_postgresql, on_sqlite, refused
from tests.hub.makers import NOON, after, cluster, cluster_body, ended, fleet_of, job, report, running
from tests.hub.manifests.makers import asking, companion, container, faults_of, k8s_job

POOL = {
    "name": "big",
    "node": {"cpu": 8, "mem_gb": 32},
    "max_nodes": 2,
    "labels": {"size": "big"},
    "startup_minutes": 20,
}
POOLED = fleet_of(cluster("gb", resources=None, pools=[POOL]))


async def secret_only_on_de(question):
    lacks = "it has no Secret key" if question.needs and question.access.cluster != "de" else ""
    return Fit(lacks=lacks, has_nodes=True)


@on_sqlite
async def test_a_job_goes_only_where_its_secret_is_and_stays_at_home_unless_it_opts_in(hub):
    await hub.bus.serve(CheckFit, secret_only_on_de)
    await hub.add("clusters", **cluster_body("de"))
    body = {"manifest": k8s_job(containers=[container(envFrom=[{"secretRef": {"name": "key"}}])]), "home_cluster": "gb"}
    at_home = (await hub.call("POST", "quote", body)).json()
    assert at_home["cluster"] is None
    assert all(
        part in at_home["reason"] for part in ("on gb, it has no Secret key", "on de, a manifest runs only at home")
    )

    await hub.call("POST", "appwrappers", body | {"affinity_clusters": ["*"]})
    record = await hub.record_once(lambda record: record["status"]["cluster"])
    assert record["status"]["cluster"] == "de"
    assert [(each["cluster"], each["reason"]) for each in record["metadata"]["alternatives"]] == [
        ("gb", "it has no Secret key")
    ]


@on_postgresql
async def test_a_secrets_data_reaches_the_dispatcher_and_no_reply_or_log(hub, caplog):
    await hub.bus.serve(CheckFit, secret_only_on_de)
    secret = companion("Secret", stringData={"key": "hunter2"})
    term = {"matchExpressions": [{"key": "size", "operator": "Exists"}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    body = {"manifest": [k8s_job(affinity=affinity), secret], "home_cluster": "gb"}
    bad = [
        {"manifest": [k8s_job(), [secret]]},
        {"manifest": [k8s_job(), secret | {"type": "\0"}]},
        body | {"job_id": "b", "priority": "x"},
    ]
    replies = [await hub.call("POST", "appwrappers", each) for each in (body, body, *bad)]
    replies += [await hub.call("GET", path) for path in ("appwrappers", "appwrappers/a/events")]
    assert [each.status_code for each in replies] == [201, 200, 422, 422, 422, 200, 200]
    assert (await hub.order()).workload.brought.companions == (secret,)
    assert replies[5].json()["appwrappers"][0]["spec"]["manifest"]["placement"]["terms"][0]["matchExpressions"]
    assert "hunter2" not in caplog.text + "".join(each.text for each in replies)


@on_sqlite
async def test_a_mistyped_taint_is_refused(hub):
    body = cluster_body("de", pools=[POOL | {"taints": [{"key": "a", "efect": "NoExecute"}]}])
    assert refused(await hub.call("POST", "clusters", body)) == [("unknown-field", "pools[0].taints[0].efect")]


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (k8s_job(spec={"parallelism": 2}, containers=[asking(8)], nodeSelector={"size": "big"}), ""),
        (k8s_job(containers=[asking(9)]), "9 CPUs"),
        (k8s_job(nodeSelector={"size": "small"}), "size=small"),
        (k8s_job(spec={"parallelism": 3}, containers=[asking(5)]), "3 Pods at once"),
    ],
)
def test_a_cluster_with_no_nodes_takes_what_its_pools_could_hold(manifest, said):
    found = "".join(map(str, faults_of(manifest, catalog=Catalog(POOLED))))
    assert said in found if said else not found


def test_a_vanishingly_small_job_fits_a_pool():
    assert eligibility(job(clusters=POOLED, mem_gb=1e-320), POOLED, NOON).usable == ("gb",)


@pytest.mark.parametrize(("deadline_minutes", "planned_for"), [(200, 180), (65, 60), (60, 60)])
def test_start_up_time_comes_out_of_a_jobs_slack_and_never_its_runtime(deadline_minutes, planned_for):
    waiting = job(clusters=POOLED, deadline_minutes=deadline_minutes)
    assert waiting_on(waiting, eligibility(waiting, POOLED, NOON), POOLED).deadline == after(planned_for)


def test_pauses_are_not_charged_in_whatever_order_they_are_reported():
    times = [{"paused_at": after(10)}, {"resumed_at": after(20)}, {"paused_at": after(30)}, {"resumed_at": after(50)}]
    for order in permutations(times):
        live = running(job())
        for seen in (*order, order[0]):
            live = lifecycle.observe(live, report(live, "running", started_at=NOON, **seen), after(55)).job
        assert live.phase == "Running"
        runs = bill_for(ended(live, after(60)), after(60)).runs
        assert [(run.start, run.end) for run in runs] == [
            (after(a), after(b)) for a, b in ((0, 10), (20, 30), (50, 60))
        ]


def reported(*reports):
    live = running(job())
    for seen in reports:
        live = lifecycle.observe(live, report(live, "running", started_at=NOON, **seen), after(500)).job
    return live


@pytest.mark.parametrize("pause", [{"paused_at": after(10)}, {}], ids=["seen", "unseen"])
def test_time_back_in_a_queue_is_no_overrun_no_charge_and_no_runtime_of_a_task(pause):
    before, since = {"ran": [(NOON, after(10))]}, {"ran": [(after(310), after(311))], "resumed_at": after(310)}
    live = reported(before | pause, since)
    assert live.overruns_at == reported().overruns_at + timedelta(minutes=300)
    done = ended(live, after(330))
    assert done.attempts[-1].stretches(after(330)) == [(NOON, after(10)), (after(310), after(330))]
    assert result_of(done) == Result("succeeded", after(330), 30 * 60, 30 * 60)


def test_a_paused_job_says_what_it_waits_for_now():
    first, second = ({"paused_at": after(minutes), "message": f"since {minutes}"} for minutes in (10, 30))
    admitted = second | {"message": "waiting for a Pod"}
    assert reported(first, {"resumed_at": after(20)}, second, admitted, first).message == "waiting for a Pod"


def test_a_job_that_ends_while_paused_is_charged_up_to_its_pause():
    live = running(job())
    change = lifecycle.observe(live, report(live, "running", started_at=NOON, paused_at=after(10)), after(10))
    assert (change.job.phase, [each.topic for each in change.events]) == ("Pending", ["job.paused"])
    assert ended(change.job, after(60), "failed").attempts[-1].stretches(after(70)) == [(NOON, after(10))]
