"""Kueue's objects on one API server."""

from pathlib import Path
from typing import Any

import httpx
import yaml

from rigs.crds import without_a_schema
from rigs.waiting import until

GROUP, VERSION = "kueue.x-k8s.io", "v1beta2"
API = f"{GROUP}/{VERSION}"
NAMESPACE = "kueue-system"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

Object = dict[str, Any]

_WITHOUT_A_SCHEMA = {
    "Cohort": "cohorts",
    "MultiKueueCluster": "multikueueclusters",
    "MultiKueueConfig": "multikueueconfigs",
    "ProvisioningRequestConfig": "provisioningrequestconfigs",
    "Topology": "topologies",
    "WorkloadPriorityClass": "workloadpriorityclasses",
}
"""The kinds that Kueue needs and the test data lacks. Lowtide writes none of them."""


def path_of(plural: str, namespace: str = "", name: str = "") -> str:
    root = "/apis/batch/v1" if plural == "jobs" else f"/apis/{API}"
    return "/".join(filter(None, (root, namespace and f"namespaces/{namespace}", plural, name)))


def install_crds(http: httpx.Client, file: Path | None) -> None:
    """Kueue's own definitions from that file, and loose ones for its other kinds. With no file, all are loose."""
    found = [each for each in yaml.load_all(file.read_text(), yaml.CSafeLoader) if each] if file else _loose_crds()
    given = {each["spec"]["names"]["kind"] for each in found}
    found += [without_a_schema(API, kind, plural) for kind, plural in _WITHOUT_A_SCHEMA.items() if kind not in given]
    for each in found:
        each["spec"]["versions"] = [version for version in each["spec"]["versions"] if version["name"] == VERSION]
        http.post(CRDS, json=each).raise_for_status()
    for each in found:
        until(lambda each=each: http.get(path_of(each["spec"]["names"]["plural"])).is_success)


def _loose_crds() -> list[Object]:
    """Enough for the stand-in, and not for Kueue itself."""
    workload = without_a_schema(API, "Workload", "workloads", "Namespaced")
    schema = workload["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"] = {"spec": schema | {"properties": {"active": {"type": "boolean", "default": True}}}}
    others = (
        without_a_schema(API, kind, f"{kind.lower()}s") for kind in ("AdmissionCheck", "ClusterQueue", "ResourceFlavor")
    )
    return [workload, without_a_schema(API, "LocalQueue", "localqueues", "Namespaced"), *others]
