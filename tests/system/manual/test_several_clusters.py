from contextlib import ExitStack

import pytest

from rigs.carbon_services.neso import Neso
from rigs.kubectl import give_kubectl
from rigs.kubelet import playing_pods
from rigs.reader import open_reader

PAGES = ("README.md", "docs/start/clusters.md")
INTENSITY = {"region:13": 300, "region:2": 30}


@pytest.fixture
def reader(control_planes, kube_namespace):
    with ExitStack() as stack:
        neso = stack.enter_context(Neso(lambda zone, _: INTENSITY[zone]))
        reader = stack.enter_context(open_reader("README.md", LOWTIDE_NESO_URL=neso.url))
        planes = {"prod-london": control_planes["c1"], "prod-glasgow": control_planes["c2"]}
        give_kubectl(reader.fleet, kube_namespace, planes)
        for plane in planes.values():
            plane.add_node("big", cpu=64, mem_gb=256)
            stack.enter_context(playing_pods(plane, kube_namespace))
        yield reader


@pytest.mark.slow
def test_a_job_runs_on_the_cleaner_cluster_unless_its_data_keeps_it_at_home(reader):
    reader.serve("I have several clusters")
    hub = reader.fleet.hub

    assert "(90%)" in reader.run("I have several clusters 2").err
    [first] = hub.jobs()
    assert (first["status"]["cluster"], first["status"]["phase"]) == ("glasgow", "Completed")

    reader.turn_to("docs/start/clusters.md")
    reader.run("Submit a Job that you have")
    hub.planned("report")  # the block's own `explain` may have come before the plan
    explained = reader.fleet.run("lowtide explain report").out
    assert all(words in explained for words in ("glasgow", "Not chosen", "london"))
    reader.run("Keep a job with its data")
    [kept] = (each["status"] for each in hub.jobs() if each["spec"]["data_gb"])
    assert (kept["cluster"], kept["phase"]) == ("london", "Completed")
    assert hub.ended("report")["status"]["cluster"] == "glasgow"
