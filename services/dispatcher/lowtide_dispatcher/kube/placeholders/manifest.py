"""The Deployment that holds a member's idle nodes, and whether the one on the cluster is still that."""

import hashlib
import json

from lowtide.kube.kinds import Manifest
from lowtide.kube.objects import Metadata
from lowtide.messages.runs import Placeholders
from lowtide_dispatcher.kube import naming
from lowtide_dispatcher.kube.gpu_pins import pin_for
from lowtide_dispatcher.kube.placeholders import priority
from lowtide_dispatcher.kube.pod_fields import placement, requirements

_NOBODY = 65534
_FOR_EVER_SECONDS = 2**31 - 1


def deployment_manifest(cluster: str, home: str, wanted: Placeholders, image: str) -> Manifest:
    labels = naming.placeholder_labels(cluster, wanted)
    metadata = {"name": naming.placeholder_name(cluster, wanted), "labels": labels | {naming.HOME: home}}
    spec = {
        "replicas": wanted.count,
        "selector": {"matchLabels": labels},
        "strategy": {"type": "Recreate"},  # a rolling update's surge would have an autoscaler add Nodes
        "revisionHistoryLimit": 0,
        "template": {"metadata": {"labels": labels}, "spec": _pod(wanted, image)},
    }
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def emptied(manifest: Manifest) -> Manifest:
    """The same Deployment, with no Pods."""
    return manifest | {"spec": manifest["spec"] | {"replicas": 0}}


def is_current(manifest: Manifest, found: Metadata) -> bool:
    """Whether it is as we last wrote it, by its generation. Its fields also show defaults and webhooks' edits."""
    labelled = manifest["metadata"]["labels"].items() <= found.labels.items()
    return labelled and found.annotations.get(naming.WRITTEN) == _stamp(manifest, found.generation)


def stamped(manifest: Manifest, replacing: Metadata | None) -> Manifest:
    """The manifest to send. Others' labels and annotations are kept, or we would fight their controllers."""
    metadata = manifest["metadata"] | {"annotations": {naming.WRITTEN: _stamp(manifest, 1)}}
    if replacing:
        metadata |= {
            "resourceVersion": replacing.resource_version,
            "labels": replacing.labels | metadata["labels"],
            # A Deployment's generation also rises with its annotations, so this write raises it by exactly one.
            "annotations": replacing.annotations | {naming.WRITTEN: _stamp(manifest, replacing.generation + 1)},
        }
    return manifest | {"metadata": metadata}


def _stamp(manifest: Manifest, generation: int) -> str:
    return f"{generation}-{hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()[:16]}"


def _pod(wanted: Placeholders, image: str) -> Manifest:
    pin = pin_for(wanted)
    container = {
        "name": "placeholder",
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["sleep", str(_FOR_EVER_SECONDS)],
        "resources": requirements(wanted.node, pin.resource),
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    return pin.applied_to(placement(wanted.node, wanted.node_selector, gpu=pin.resource)) | {
        "priorityClassName": priority.NAME,
        "terminationGracePeriodSeconds": 0,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _NOBODY,
            "runAsGroup": _NOBODY,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
    }
