"""The built-in preparers. Each adds to a valid job what later steps would otherwise have to work out."""

import copy
import hashlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from lowtide.api.job_spec import ClusterConfig, JobSpec, Manifest, PreparedMount
from lowtide.api.names import plain_path
from lowtide.api.teams import ADMIN
from lowtide.messages.runs import SshKeys
from lowtide_hub.admission.submission import Preparer, Submission
from lowtide_hub.jobs.spec import DEFAULT_IMAGE, config_for
from lowtide_hub.keys import key_for
from lowtide_hub.manifests.objects import account_of, prefix_from


def internal_data(spec: JobSpec, submission: Submission) -> JobSpec:
    """Times, defaults and ownership."""
    team = submission.team
    fields = {
        "deadline": submission.deadline,
        "deadline_minutes": submission.deadline_minutes,
        "image": spec.image or DEFAULT_IMAGE,
        "team": team.name if team else ADMIN,
        "user": submission.verified_user or spec.user or (team.name if team else ADMIN),
        "project": spec.project or "default",
        "namespace": team and team.namespace,
        "may_run_locally": not team or team.allow_local,
    }
    return spec.model_copy(update=fields)


def cluster(spec: JobSpec, submission: Submission) -> JobSpec:
    mode, keys = submission.request.mode, _key_pair() if spec.ssh else None
    config = config_for(mode, spec.cluster_size, keys.public if keys else None)
    return spec.model_copy(update={"cluster_mode": mode, "cluster_config": config, "ssh_keys": keys})


def mounts(spec: JobSpec, submission: Submission) -> JobSpec:
    group, prepared = submission.choice.group, []
    for mount in submission.request.mounts:
        folder = submission.catalog.folders[mount.vfolder]
        prepared.append(
            PreparedMount(
                path=plain_path(f"{(group and group.home_path) or ''}/{mount.path}"),
                vfolder=folder.name,
                mode="rw" if mount.mode == "rw" else "ro",
                claim=None if folder.host_path else folder.claim or folder.name,
                host_path=folder.host_path,
                sub_path=folder.sub_path,
                read_only=mount.mode != "rw",
            )
        )
    return spec.model_copy(update={"mounts": tuple(prepared)}) if prepared or spec.mounts else spec


def manifest(spec: JobSpec, submission: Submission) -> JobSpec:
    request, team = submission.request, submission.team
    if request.in_place and (workload := request.in_place.workload):
        known = {"in_place": request.in_place, "namespace": workload.namespace, "may_run_locally": False}
        return spec.model_copy(update=known)
    if not (found := request.read_manifest):
        return spec
    pod = found.job["spec"]["template"]["spec"]
    if team and not team.allow_privileged and not request.in_place:
        found = _without_escalation(found)
    settled = {
        "name": _job_name(found, spec, submission),
        "may_use_token": not team or account_of(pod) in team.service_accounts,
    }
    fields = {
        "manifest": found.model_copy(update=settled),
        "in_place": request.in_place,
        "namespace": found.namespace or spec.namespace,
        "may_run_locally": False,
        "cluster_config": ClusterConfig(),
    }
    return spec.model_copy(update=fields)


def _job_name(found: Manifest, spec: JobSpec, submission: Submission) -> str:
    """Its manifest's own, unless that could be taken: by its own finished run, or by another team's Job."""
    request = submission.request
    if not found.name:
        suffix = _digest(key_for(spec.team, spec.job_id))[:6]
        return f"{(found.name_prefix or '')[:57]}{suffix}" if request.job_id else spec.job_id
    if request.in_place or any(each["kind"] == "Service" for each in found.companions):  # which may select it by name
        return found.name
    # Under one name, the finished Job is removed first with its companions, and the Pods' host names stay the same.
    takes_turns = found.companions or found.job["spec"]["template"]["spec"].get("subdomain")
    if request.run_of and spec.job_id != found.name and not takes_turns:
        return spec.job_id
    return prefix_from(found.name) + _digest(spec.team)[:8] if submission.shares_namespace else found.name


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _without_escalation(found: Manifest) -> Manifest:
    """Kubernetes allows it unless told otherwise, and a team's other jobs do not have it."""
    job = copy.deepcopy(found.job)
    pod = job["spec"]["template"]["spec"]
    for container in (*pod["containers"], *pod.get("initContainers", ())):
        container.setdefault("securityContext", {})["allowPrivilegeEscalation"] = False
    note = "Its containers get allowPrivilegeEscalation: false, as all of this team's do"
    return found.model_copy(update={"job": job, "notes": found.notes if job == found.job else (*found.notes, note)})


def _key_pair() -> SshKeys:
    key = Ed25519PrivateKey.generate()
    return SshKeys(
        private=key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode(),
        public=key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode(),
    )


BUILT_IN: dict[str, Preparer] = {
    "internal-data": internal_data,
    "cluster": cluster,
    "mounts": mounts,
    "manifest": manifest,
}
