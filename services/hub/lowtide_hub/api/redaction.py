"""Records as an auditor gets them: without the values of variables, where people keep passwords and keys."""

from typing import Any

from fastapi import Request

from lowtide.api.ensembles import EnsembleRecord
from lowtide.api.jobs import JobRecord
from lowtide.api.webhooks import HIDDEN
from lowtide_hub.api.access import is_auditor

_COPY_OF_THE_OBJECT = "kubectl.kubernetes.io/last-applied-configuration"


def job_shown(request: Request, record: JobRecord) -> JobRecord:
    if not is_auditor(request):
        return record
    hidden: dict[str, object] = {"env": dict.fromkeys(record.spec.env, HIDDEN)}
    if manifest := record.spec.manifest:
        objects = {"job": _hidden(manifest.job), "companions": tuple(map(_hidden, manifest.companions))}
        hidden["manifest"] = manifest.model_copy(update=objects)
    return record.model_copy(update={"spec": record.spec.model_copy(update=hidden)})


def ensemble_shown(request: Request, record: EnsembleRecord) -> EnsembleRecord:
    if not is_auditor(request):
        return record
    groups = tuple(each.model_copy(update={"env": dict.fromkeys(each.env, HIDDEN)}) for each in record.jobs)
    return record.model_copy(update={"jobs": groups})


def _hidden(part: Any, key: str = "") -> Any:
    """A part of a Kubernetes object, found under `key`. A ConfigMap's data can become variables too."""
    if isinstance(part, list):
        return [_hidden(each, key) for each in part]
    if not isinstance(part, dict):
        return HIDDEN if key == _COPY_OF_THE_OBJECT else part
    if key in ("data", "binaryData"):
        return dict.fromkeys(part, HIDDEN)
    if key in ("env", "httpHeaders") and "value" in part:
        return part | {"value": HIDDEN}
    return {name: _hidden(each, name) for name, each in part.items()}
