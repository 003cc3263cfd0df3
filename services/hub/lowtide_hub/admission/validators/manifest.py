"""A team's manifest may do no more than that team's other jobs. What is not known to be harmless is refused."""

from collections.abc import Iterator
from typing import Any

from lowtide.api.catalog import Folder, includes
from lowtide.api.job_spec import Manifest
from lowtide.api.names import plain_path
from lowtide.api.teams import TeamSpec
from lowtide.errors import Fault
from lowtide_hub.admission.submission import Submission
from lowtide_hub.manifests.objects import Raw, account_of, claimed_gpus, references, walk

Problem = tuple[str, str, str]

_POD = "spec.template.spec"
_PRIVILEGES = {"privileged", "hostNetwork", "hostPID", "hostIPC", "hostPort", "hostProcess", "nodeName", "sysctls"}
_PRIVILEGES |= {"allowPrivilegeEscalation", "seLinuxOptions", "manualSelector", "adminAccess", "externalIPs"}
_PRIVILEGES |= {"runtimeClassName", "finalizers", "managedBy", "ephemeralContainers", "k8s.v1.cni.cncf.io/networks"}
_PRIVILEGES |= {"gmsaCredentialSpec", "gmsaCredentialSpecName"}
_KUEUE_PRIORITY = "kueue.x-k8s.io/priority-class"
_PLAIN_VOLUMES = {"name", "emptyDir", "downwardAPI", "projected", "secret", "configMap"}


def manifest(submission: Submission) -> Iterator[Fault]:
    """An adopted Job is spared, since it is its owner who creates it, with their own rights."""
    team, found = submission.team, submission.request.read_manifest
    if not team or not found or submission.request.in_place:
        return
    pod = found.job["spec"]["template"]["spec"]
    for field, message, suggestion in (
        *_reach(found, pod, team),
        *_logins(found, pod, team),
        *_volumes(found, pod, team, submission),
        *_privileges(found, team),
    ):
        yield Fault.of("privileges", field, message, suggestion)


def _reach(found: Manifest, pod: Raw, team: TeamSpec) -> Iterator[Problem]:
    if found.namespace not in (None, team.namespace):
        yield "metadata.namespace", "is not this team's namespace", "Leave it out"
    for path, needed, _ in references(pod):
        place = f"{_POD}.{path}"
        if needed.kind == "ServiceAccount" and needed.name not in ("default", *team.service_accounts):
            yield place, "is not one of this team's service accounts", "Leave it out, or ask an admin to add it"
        elif needed.kind == "PriorityClass" and needed.name not in team.priority_classes:
            yield place, "is not one of this team's priority_classes", "Leave it out, or ask an admin to add it"
        elif needed.kind in ("Secret", "ConfigMap", "ResourceClaim") and not team.namespace:
            yield place, f"reads a {needed.kind}, in a namespace that other teams share", "Ask an admin for a namespace"
    if (found.job["metadata"].get("labels") or {}).get(_KUEUE_PRIORITY) not in (None, *team.priority_classes):
        place = f"metadata.labels[{_KUEUE_PRIORITY}]"
        yield place, "is not one of this team's priority_classes", "Leave it out, or ask an admin to add it"
    if team.quota.gpu is not None or team.quota.gpus or team.carbon_budget_g is not None:
        for name in claimed_gpus(pod, found.companions)[1]:
            message = f"names {name}, whose GPUs cannot be counted against this team's limits"
            yield f"{_POD}.resourceClaims", message, "Define it in the same file"
    if found.companions and not team.namespace:
        yield "manifest", "brings objects into a namespace that other teams share", "Ask an admin for a namespace"


def _logins(found: Manifest, pod: Raw, team: TeamSpec) -> Iterator[Problem]:
    if account_of(pod) not in team.service_accounts:
        for path, key, value in walk(pod):
            if key in ("serviceAccountToken", "podCertificate") or (path == "automountServiceAccountToken" and value):
                yield f"{_POD}.{path}", "asks for a login to the cluster", "Name one of the team's service accounts"
    for each in found.companions:
        if each["kind"] == "Secret" and each.get("type") == "kubernetes.io/service-account-token":
            yield f"Secret/{each['metadata']['name']}.type", "asks for a service account's token", "Remove it"
        elif each["kind"] == "PersistentVolumeClaim":
            yield (
                f"PersistentVolumeClaim/{each['metadata']['name']}",
                "is storage",
                "Ask an admin to add it as a folder",
            )


def _volumes(found: Manifest, pod: Raw, team: TeamSpec, submission: Submission) -> Iterator[Problem]:
    group = submission.choice.group
    folders = [
        f
        for f in submission.catalog.folders.values()
        if f.admits(team) and includes(group.folders if group else None, f.name)
    ]
    volumes = pod.get("volumes")
    for index, volume in enumerate(volumes if isinstance(volumes, list) else ()):
        place = f"{_POD}.volumes[{index}]"
        for kind in volume.keys() - _PLAIN_VOLUMES if isinstance(volume, dict) else ():
            mounts = _mounts_of(volume.get("name"), pod)
            if kind not in ("hostPath", "persistentVolumeClaim"):
                yield f"{place}.{kind}", "is storage that is not a folder", "Ask an admin to add a claim as a folder"
            elif kind == "hostPath" and not team.allow_host_paths:
                yield place, "is a path on the host, which this team may not mount", "Ask an admin for allow_host_paths"
            elif not any(_allows(folder, kind, volume[kind], mounts, pod) for folder in folders):
                yield (
                    place,
                    "is not a folder that this team may mount in this way",
                    "Mount it readOnly, at the folder's subPath and with no fsGroup, or ask an admin",
                )


def _mounts_of(volume: object, pod: Raw) -> list[Raw]:
    lists = (
        value for _, key, value in walk(pod) if key in ("volumeMounts", "volumeDevices") and isinstance(value, list)
    )
    return [each for mounts in lists for each in mounts if isinstance(each, dict) and each.get("name") == volume]


def _allows(folder: Folder, kind: str, source: Any, mounts: list[Raw], pod: Raw) -> bool:
    if not isinstance(source, dict):
        return False
    if kind == "hostPath":
        is_it = (path := str(source.get("path"))).startswith("/") and folder.host_path == plain_path(path)
    else:
        is_it = not folder.host_path and source.get("claimName") == (folder.claim or folder.name)
        # The kubelet hands the whole of a writable claim to the fsGroup, however it is mounted.
        is_regrouped = source.get("readOnly") is not True and any(key == "fsGroup" for _, key, _ in walk(pod))
        is_it = is_it and not (is_regrouped and (folder.mode != "rw" or folder.sub_path))
    is_read_only = kind != "hostPath" and source.get("readOnly") is True
    keeps_to_mode = folder.mode == "rw" or is_read_only or all(each.get("readOnly") is True for each in mounts)
    keeps_to_part = not folder.sub_path or all(each.get("subPath") == folder.sub_path for each in mounts)
    return is_it and keeps_to_mode and keeps_to_part


def _privileges(found: Manifest, team: TeamSpec) -> Iterator[Problem]:
    if team.allow_privileged:
        return
    for each in (found.job, *(each for each in found.companions if each["kind"] not in ("Secret", "ConfigMap"))):
        prefix = "" if each is found.job else f"{each['kind']}/{each['metadata']['name']}."
        for path, key, value in walk(each):
            if _is_a_privilege(each["kind"], path, key, value):
                yield (
                    prefix + path,
                    "is a privilege that this team lacks",
                    "Remove it, or ask an admin for allow_privileged",
                )


def _is_a_privilege(kind: str, path: str, key: str, value: Any) -> bool:
    if (kind, path) == ("Service", "spec.type"):
        return bool(value != "ClusterIP")
    if key == "host":  # the kubelet would call it, from the Node's network
        return bool(value) and ("Probe." in path or ".lifecycle." in path)
    if key in ("allocationMode", "schedulerName"):
        return value not in ("", "ExactCount", "default-scheduler")
    if "apparmor" in key:
        return bool(value != "runtime/default")
    is_unconfined = "securityContext." in path and value in ("Unconfined", "Unmasked", "Localhost")
    return bool(value) and (key in _PRIVILEGES or path.endswith("capabilities.add") or is_unconfined)
