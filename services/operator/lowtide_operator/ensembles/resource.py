"""An Ensemble resource in the hub's terms, and the hub's record in the resource's."""

from collections.abc import Mapping
from datetime import datetime

from lowtide.api.ensembles import EnsembleReceipt, EnsembleRecord
from lowtide.kube.kinds import Manifest
from lowtide.kube.objects import Resource
from lowtide_operator.conditions import Condition, conditions

FINALIZER = "lowtide.dev/cancel-ensemble"
ENDED = ("Completed", "Failed", "Cancelled")
HISTORY_SHOWN = 10


class Ensemble(Resource):
    spec: Manifest
    status: Manifest = {}

    @property
    def hub_name(self) -> str:
        """Its name in the hub, made unique by its uid. The hub never uses a name twice, and Kubernetes may."""
        return f"{self.name[:50].rstrip('.-')}-{self.metadata.uid.replace('-', '')[:12]}"

    @property
    def has_ended(self) -> bool:
        return "completion_time" in self.status

    def body(self, neighbours: Mapping[str, "Ensemble"]) -> Manifest:
        """The body that submits it. `model_from` may name another Ensemble of its namespace."""
        body = {key: value for key, value in self.spec.items() if key != "paused"} | {"name": self.hub_name}
        earlier = neighbours.get(body.get("model_from", ""))
        return body | ({"model_from": earlier.hub_name} if earlier else {})

    def more_jobs(self, record: EnsembleRecord) -> list[Manifest]:
        """What its spec has gained. It is told from the hub's own counts, so a repeat adds nothing twice."""
        known = {group.name: group.count or 0 for group in record.jobs}
        return [
            {"name": name, "count": group["count"] - known[name]} if (name := group["name"]) in known else group
            for group in self.spec["jobs"]
            if group["name"] not in known or group.get("count", 0) > known[group["name"]]
        ]

    def edited_jobs(self, record: EnsembleRecord) -> list[str]:
        """Groups whose spec now asks for other work than the hub has."""
        known = {group.name: group.model_dump(mode="json") for group in record.jobs}
        return [
            group["name"]
            for group in self.spec["jobs"]
            if (kept := known.get(group["name"]))
            and any(group[key] != kept[key] for key in group.keys() - {"count", "mounts"})
        ]


def status_of(ensemble: Ensemble, record: EnsembleRecord | None, synced: Condition, now: datetime) -> Manifest:
    """The resource's status. With no record, what was last heard stands."""
    status, generation = {"phase": "Pending"} | ensemble.status, ensemble.metadata.generation
    if record:
        heard = record.status.model_dump(mode="json")
        status = _without_nulls(
            {key: heard[key] for key in ("phase", "message", "late", "deadline", "completion_time", "counts")}
            | {
                "name": record.name,
                "team": record.team,
                "nodes": sum(member["size"] for member in heard["members"]),
                "members": [{key: each[key] for key in ("name", "size", "busy", "pace")} for each in heard["members"]],
                "history": [_without_nulls(entry) for entry in heard["history"][-HISTORY_SHOWN:]],
                # Its node-hours grow all the time, and would have the status written on every pass.
                "receipt": _numbers_in(record.receipt) if heard["completion_time"] else None,
            }
        )
    phase = status["phase"]
    found = [synced, Condition("Complete", phase == "Completed", phase, status.get("message", ""))]
    return status | {"conditions": conditions(found, ensemble.status, generation, now)}


def _numbers_in(receipt: EnsembleReceipt) -> Manifest:
    """The CRD's receipt holds only numbers, and the API server would refuse a whole status for anything else."""
    return {name: value for name, value in receipt if isinstance(value, int | float)}


def _without_nulls(fields: Manifest) -> Manifest:
    return {key: value for key, value in fields.items() if value is not None}
