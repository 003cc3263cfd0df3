"""Marks Lowtide's AdmissionChecks as active. Until then Kueue admits nothing from the ClusterQueues that name them."""

from datetime import datetime
from http import HTTPStatus

from lowtide.kube.api import ignoring
from lowtide.kube.kinds import Manifest
from lowtide.kube.objects import Metadata
from lowtide_operator.client import KubeClient
from lowtide_operator.conditions import Condition, conditions
from lowtide_operator.kueue.names import ADMISSION_CHECK, OUR_CONTROLLER

_ACTIVE = Condition("Active", True, "Active", "Lowtide holds Workloads that have a deadline, and passes all others.")


async def activate(kube: KubeClient, check: Manifest, now: datetime) -> None:
    status = check.get("status", {})
    found = {each["type"]: each for each in status.get("conditions", ())}
    if check.get("spec", {}).get("controllerName") != OUR_CONTROLLER or found.get("Active", {}).get("status") == "True":
        return
    of = Metadata.model_validate(check["metadata"])
    [found["Active"]] = conditions([_ACTIVE], status, of.generation, now)
    with ignoring(HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
        await kube.patch_status(ADMISSION_CHECK, of, {"conditions": list(found.values())})
