"""The operator's writes to Kubernetes. Each is counted, and one that would change nothing is not sent."""

import base64
import os
from datetime import datetime
from http import HTTPStatus

import structlog
from prometheus_client import CollectorRegistry, Counter

from lowtide.errors import Conflict, one_line
from lowtide.figures import stamp
from lowtide.kube.api import APPLY, Api, ignoring
from lowtide.kube.kinds import EVENT, SECRET, Kind, Manifest
from lowtide.kube.kubeconfig import Kubeconfig
from lowtide.kube.objects import Metadata
from lowtide_operator.drift import holds, is_ours, may_adopt, sealed
from lowtide_operator.kinds import MANAGER

log = structlog.get_logger()

_APPLYING = {"fieldManager": MANAGER, "force": "true", "fieldValidation": "Strict"}


class KubeClient(Api):
    def __init__(self, context: str | None, registry: CollectorRegistry | None = None) -> None:
        kubeconfig = Kubeconfig(os.environ)
        super().__init__(kubeconfig, context or kubeconfig.current().default_context, "operator")
        self._writes = Counter(
            "lowtide_operator_writes", "Writes to the API server", ["verb", "kind"], registry=registry
        )
        self._uid = ""
        self._settled: dict[str, tuple[Manifest, object]] = {}
        """By uid: what was last applied, and the version that it made, where a webhook rewrote some of it."""

    async def cluster_uid(self) -> str:
        self._uid = self._uid or await super().cluster_uid()
        return self._uid

    async def list_if_installed(self, kind: Kind, labels: str = "") -> list[Manifest] | None:
        """List the objects of a custom kind. None if the cluster does not have its CRD."""
        with ignoring(HTTPStatus.NOT_FOUND):
            return [{"apiVersion": kind.api_version, "kind": kind.name, **it} for it in await self.list(kind, labels)]
        return None

    async def secret(self, namespace: str, name: str, key: str) -> str | None:
        found = await self.get(SECRET, namespace, name)
        value = (found or {}).get("data", {}).get(key)
        return base64.b64decode(value).decode(errors="replace").strip() if value else None

    async def apply(self, kind: Kind, wanted: Manifest, live: Manifest | None) -> None:
        """Write an object by server-side apply, so that we own only its stated fields. Another's is left alone."""
        wanted = sealed(wanted)
        namespace, name = wanted["metadata"]["namespace"], wanted["metadata"]["name"]
        live = live or await self.get(kind, namespace, name)
        if live and not may_adopt(live):
            raise Conflict(f"the {kind.name} {name} exists and is not Lowtide's; rename or remove it")
        if live and is_ours(live) and self._is_as_wanted(live, wanted):
            return
        self._count("apply", kind, namespace, name)
        made = await self.send("PATCH", kind.path(namespace, name), wanted, _APPLYING, APPLY)
        if not holds(made, wanted):
            self._settled[made["metadata"]["uid"]] = wanted, _version(made)

    async def delete_if_ours(self, kind: Kind, live: Manifest) -> None:
        of = Metadata.model_validate(live["metadata"])
        if is_ours(live) and not of.deletion_timestamp:
            self._count("delete", kind, of.namespace, of.name)
            await self.delete(kind, of)
            self._settled.pop(of.uid, None)

    async def set_status(self, kind: Kind, of: Metadata, status: Manifest, live_status: Manifest) -> None:
        if status != live_status:
            metadata = {"name": of.name, "uid": of.uid}
            body = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "status": status}
            self._count("status", kind, of.namespace, of.name)
            await self.send("PATCH", f"{kind.path(of.namespace, of.name)}/status", body, _APPLYING, APPLY)

    async def patch(self, kind: Kind, of: Metadata, changes: Manifest) -> Manifest:
        self._count("patch", kind, of.namespace, of.name)
        return await super().patch(kind, of, changes)

    async def patch_status(self, kind: Kind, of: Metadata, changes: Manifest) -> Manifest:
        """Merge changes into a status that others write too. It is refused with a 409 if `of` is out of date."""
        self._count("status", kind, of.namespace, of.name)
        body = {"metadata": {"resourceVersion": of.resource_version}, "status": changes}
        return await self.send("PATCH", f"{kind.path(of.namespace, of.name)}/status", body)

    async def apply_status_as(self, manager: str, kind: Kind, of: Metadata, status: Manifest) -> Manifest:
        """Apply a status under another's name. Whatever that manager applied before and `status` lacks is removed."""
        self._count("status", kind, of.namespace, of.name)
        metadata = {"name": of.name, "resourceVersion": of.resource_version}
        body = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "status": status}
        query = {"fieldManager": manager, "force": "true"}
        return await self.send("PATCH", f"{kind.path(of.namespace, of.name)}/status", body, query, APPLY)

    async def annotate(self, kind: Kind, of: Metadata, marks: dict[str, str]) -> None:
        """Add annotations to any version of an object, but not to a later object of the same name."""
        self._count("patch", kind, of.namespace, of.name)
        await self.send("PATCH", kind.path(of.namespace, of.name), {"metadata": {"uid": of.uid, "annotations": marks}})

    async def record_event(
        self, kind: Kind, of: Metadata, reason: str, message: str, now: datetime, *, is_warning: bool
    ) -> None:
        """Create an Event about an object, which `kubectl describe` shows."""
        about = {
            "apiVersion": kind.api_version,
            "kind": kind.name,
            "namespace": of.namespace,
            "name": of.name,
            "uid": of.uid,
        }
        event = {
            "metadata": {"generateName": f"{of.name}."},
            "involvedObject": about,
            "type": "Warning" if is_warning else "Normal",
            "reason": reason,
            "message": one_line(message),
            "source": {"component": MANAGER},
            "firstTimestamp": stamp(now),
            "lastTimestamp": stamp(now),
        }
        self._count("create", EVENT, of.namespace, "")
        await self.send("POST", EVENT.path(of.namespace), event)

    def _is_as_wanted(self, live: Manifest, wanted: Manifest) -> bool:
        return holds(live, wanted) or self._settled.get(live["metadata"]["uid"]) == (wanted, _version(live))

    def _count(self, verb: str, kind: Kind, namespace: str, name: str) -> None:
        self._writes.labels(verb, kind.name).inc()
        (log.debug if verb == "status" else log.info)(verb, kind=kind.name, namespace=namespace, name=name)


def _version(live: Manifest) -> object:
    """What changes when an object is edited. Its `resourceVersion` also moves with others' status updates."""
    metadata = live["metadata"]
    return (
        metadata.get("generation") or metadata["resourceVersion"],
        metadata.get("labels"),
        metadata.get("annotations"),
    )
