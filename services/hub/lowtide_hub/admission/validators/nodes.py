"""Which Nodes a team's jobs may ask for. Manifests and other jobs meet the same rules."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from lowtide.api.teams import TeamSpec
from lowtide.errors import Fault
from lowtide.pods import GPU_TAINTS, Placement, Toleration
from lowtide.resources import Resources
from lowtide_hub.admission.submission import Submission

_SYSTEM_TAINTS = ("node-role.kubernetes.io/", "node.kubernetes.io/unschedulable", "CriticalAddonsOnly")
_GIVEN_TO_EVERY_POD = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")


def nodes(submission: Submission) -> Iterator[Fault]:
    """An adopted Job is spared, since it is its owner who creates it, with their own rights."""
    team, request = submission.team, submission.request
    if not team or request.in_place:
        return
    if not (request.read_manifest or request.node_selector or request.tolerations):
        return
    size = request.asked or Resources()
    pod, prefix = request.placement(size), "spec.template.spec." if request.read_manifest else ""
    for toleration in pod.tolerations:
        if not _is_harmless(toleration, pod, size) and (why := _why_barred(toleration.key, team)):
            yield Fault.of("privileges", f"{prefix}tolerations", *why, value=toleration.key)
    of_affinity = [each.key for term in pod.terms for each in (*term.match_expressions, *term.match_fields)]
    selector = f"{prefix}nodeSelector" if prefix else "node_selector"
    for field, keys in ((selector, pod.selector), (f"{prefix}affinity", dict.fromkeys(of_affinity))):
        for key in keys:
            if not _is_among(key, team.allowed_node_labels):
                message = f"selects by {key}, which is not among this team's allowed_node_labels"
                yield Fault.of("privileges", field, message, "Leave it out, or ask an admin to add it", value=key)


def _is_harmless(toleration: Toleration, pod: Placement, size: Resources) -> bool:
    """Whether it opens no Node that the Pod could not have without asking."""
    if toleration.key in pod.device_taints() or (size.gpu and toleration.key in GPU_TAINTS):
        return True
    return toleration.effect == ("NoExecute" if toleration.key in _GIVEN_TO_EVERY_POD else "PreferNoSchedule")


def _why_barred(key: str, team: TeamSpec) -> tuple[str, str] | None:
    """A privileged container can take over its Node, so a team that may have one is kept from no taint."""
    if team.allow_privileged:
        return None
    if not key or key.startswith(_SYSTEM_TAINTS):
        what = f"the system's taint {key}" if key else "every taint"
        return f"tolerates {what}, a privilege that this team lacks", "Remove it, or ask an admin for allow_privileged"
    if _is_among(key, team.allowed_taints):
        return None
    return f"tolerates {key}, which is not among this team's allowed_taints", "Remove it, or ask an admin to add it"


def _is_among(key: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns)
