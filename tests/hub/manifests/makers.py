"""Manifests, and their way through admission."""

import copy

from lowtide.api.teams import TeamSpec
from lowtide.errors import Refusal
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import read_request
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from tests.hub.makers import NOON, cluster, fleet_of


def container(name="main", image="busybox", **fields):
    return {"name": name, "image": image, **fields}


def asking(cpu, memory="1Gi", **fields):
    return container(resources={"requests": {"cpu": cpu, "memory": memory}}, **fields)


def k8s_job(metadata=None, spec=None, **pod):
    template = {"spec": {"restartPolicy": "Never", "containers": [container()], **pod}}
    job = {"metadata": {"name": "a", **(metadata or {})}, "spec": {"template": template, **(spec or {})}}
    return copy.deepcopy({"apiVersion": "batch/v1", "kind": "Job", **job})


def companion(kind, name="x", version="v1", **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def claim_template(**request):
    spec = {"spec": {"devices": {"requests": [{"name": "gpu", **request}]}}}
    return companion("ResourceClaimTemplate", version="resource.k8s.io/v1", spec=spec)


CLAIMING = {"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "x"}]}


def team(**fields):
    return TeamSpec(**{"name": "red", "namespace": "red", **fields})


def admit(manifest, team=None, catalog=None, pipeline=None, **fields):
    read = read_request({"manifest": manifest, **fields})
    if not read.is_a_job:
        raise Refusal(*read.faults)
    catalog = catalog or Catalog(fleet_of(cluster("gb", cpu=99, gpu=8), cluster("de")))
    return (pipeline or Pipeline()).admit(Submission(read.request, "a", catalog, NOON, team=team), read.faults)


def faults_of(*arguments, **fields):
    try:
        admit(*arguments, **fields)
    except Refusal as refusal:
        return refusal.faults
    return ()
