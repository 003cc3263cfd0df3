import pytest
import yaml

from rigs.hub import PATIENCE_SECONDS
from rigs.kubectl import give_kubectl
from rigs.kubernetes import running_control_planes
from rigs.processes import scratch_folder
from rigs.reader import open_reader
from rigs.waiting import until

PAGE = "docs/how-to/clusters.md"


@pytest.fixture
def plane():
    """Its own, since the account comes with cluster-wide objects."""
    with scratch_folder("worker") as folder, running_control_planes(folder, "worker") as planes:
        yield planes["worker"]


@pytest.mark.slow
def test_an_account_with_the_least_access_is_enough_to_run_a_job_in_a_pool(plane):
    with open_reader(PAGE) as reader:
        give_kubectl(reader.fleet, "default", {"prod-london": plane})
        reader.run("Give Lowtide an account")
        users = yaml.safe_load((reader.fleet.folder / "fleet").read_text())["users"]
        assert [user["name"] for user in users] == ["london"]
        reader.serve("Give Lowtide an account 2")
        hub = reader.fleet.hub

        reader.run("Add it")
        london = hub.send("GET", "clusters/london").json()
        assert (london["resources"]["cpu_total"], london["prices"]["cpu_hour"]) == (64, 0.04)

        reader.save("Declare an autoscaler's pools", "pools.yaml")
        reader.run("Declare an autoscaler's pools")
        assert hub.send("GET", "clusters/london").json()["resources"]["gpu_total"] == 8
        hub.submit(job_id="train", gpu=1, runtime_minutes=1, command=["true"])
        until(lambda: plane.pods("lowtide-jobs", "job-id=train"), PATIENCE_SECONDS, "a Pod for the autoscaler to see")

        reader.run("Run jobs without Kubernetes")
        hub.submit(job_id="local", affinity_clusters=["here"], runtime_minutes=1, command=["true"])
        assert hub.ended("local")["status"]["phase"] == "Completed"
