from datetime import UTC, datetime, timedelta

import pytest

from rigs.kubectl import give_kubectl
from rigs.kubelet import playing_pods
from rigs.reader import open_reader
from rigs.waiting import until

PAGE = "docs/how-to/jobs.md"


def two_clean_spells() -> str:
    """Each is shorter than the page's pausable job, and neither is now."""
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    clean = {3, 4, 5, 12, 13, 14}
    rows = (f"{(hour + timedelta(hours=at)).isoformat()},{50 if at in clean else 500}\n" for at in range(-2, 48))
    return "datetime,GB\n" + "".join(rows)


@pytest.mark.slow
def test_files_cronjobs_gpus_and_pausable_jobs_run_as_the_page_says(control_planes, kube_namespace):
    plane = control_planes["c1"]
    plane.add_node("big", cpu=64, mem_gb=256, gpu=2, labels={"nvidia.com/gpu.product": "NVIDIA-A100-SXM4-80GB"})
    with open_reader(PAGE, LOWTIDE_CARBON="carbon.csv") as reader, playing_pods(plane, kube_namespace):
        fleet = reader.fleet
        fleet.write("carbon.csv", two_clean_spells())
        give_kubectl(fleet, kube_namespace, {"london": plane})
        reader.up()
        hub = fleet.hub
        assert fleet.run("lowtide clusters add london --zone GB --cpu 64 --mem-gb 256").code == 0
        operator = fleet.spawn(
            reader.instead["lowtide serve operator"],
            LOWTIDE_URL=fleet.url("hub"),
            LOWTIDE_ENGINE_URL=fleet.url("decision-engine"),
            LOWTIDE_TOKEN=fleet.token,
            LOWTIDE_LEASE_NAMESPACE=kube_namespace,
            LOWTIDE_RESYNC_SECONDS=0.5,
        )
        fleet.servers["operator"] = [operator]

        listed = reader.run("Submit a file").out
        [waiting] = hub.jobs()
        assert all(word in listed for word in (waiting["job_id"], "Pending"))

        assert "lowtide.dev/plan" in reader.run("Shift a CronJob").out
        trial = plane.batch.read_namespaced_job("trial", kube_namespace)  # at 22:00, the CronJob adds one of its own
        hub.once(trial.metadata.annotations["lowtide.dev/job-id"], lambda job: job["receipt"], "its receipt")
        plane.batch.delete_namespaced_cron_job("nightly-report", kube_namespace)

        reader.run("Ask for a type of GPU")
        assert [job["status"]["gpu_type"] for job in hub.jobs() if job["status"]["gpu_type"]] == ["a100"]

        assert "2 parts" in reader.run("Let a job sit out dirty hours").out

        reader.run("Release every hold")
        until(lambda: hub.job(waiting["job_id"])["status"]["dispatched"], what="the release of the waiting job")
        reader.run("Release every hold 2")
        assert not hub.send("GET", "release").json()["active"]
