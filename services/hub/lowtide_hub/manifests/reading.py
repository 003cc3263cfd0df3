"""A manifest becomes the fields of a job, so that it passes admission like any other."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from lowtide.annotations import ANYWHERE, pods_and_waves, read_annotations
from lowtide.api.job_spec import Manifest
from lowtide.errors import Fault, Refusal
from lowtide.kube.kinds import COMPANION_KINDS
from lowtide.messages.runs import Needed
from lowtide.parsing import MOST_FAULTS
from lowtide.pods import DEFAULT_REQUEST, KUEUE_QUEUE, as_resources
from lowtide.resources import RESOURCE_UNITS, Resources
from lowtide_hub.manifests.objects import JobObject, Object, Raw, claimed_gpus, read, references, walk, without_nulls

LONGEST_JOB_NAME = 63

_AT_A_DEFAULT = "is counted at a default of"
_SIZES = ("cpu", "mem_gb", "gpu", "resources", "cluster_size", "cluster_mode")
DERIVED = (
    *_SIZES,
    "image",
    "command",
    "env",
    "mounts",
    "service_account",
    "privileged",
    "node_selector",
    "tolerations",
    "ssh",
    "migratable",
    "retries",
)
_SET_BY_A_SERVER = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "ownerReferences")
_JOB_LABELS = ("controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name")
_PLACEHOLDER = re.compile(r"<[A-Z][A-Z0-9_-]+>")
_IMAGE = re.compile(r"[cC]ontainers\[\d+\]\.image$")
_NAME = re.compile(r"(\.name|Name|\.namespace)$|\.(labels|nodeSelector)\.")
_FREE_TEXT = re.compile(r"\.(annotations|volumeAttributes|options)\.|\.env\[\d+\]\.name$")


def with_manifest_read(body: Raw) -> tuple[Raw, Manifest]:
    """The body with what its manifest says filled in. What the body states itself wins over annotations."""
    if stated := next((name for name in DERIVED if body.get(name) is not None), None):
        raise _refusal(stated, "is given beside a manifest", "Leave it out, and say it in the Job")
    job, companions = _sorted_out(body["manifest"])
    parsed, notes = read(JobObject, job), list(_strip_export(job, companions))
    _check(parsed, job, companions)
    pod, (pods, waves) = job["spec"]["template"]["spec"], pods_and_waves(parsed.parallelism, parsed.completions)
    gpus, guessed = claimed_gpus(pod, companions)
    size = parsed.pod.demand(DEFAULT_REQUEST) + Resources(gpu=gpus)

    fields = read_annotations(parsed.metadata.annotations, waves)
    if body.get("deadline") is not None or body.get("deadline_minutes") is not None:
        fields |= {"deadline": None, "deadline_minutes": None}
    fields |= {name: value for name, value in body.items() if value is not None}
    home, others = fields.get("home_cluster"), fields.get("affinity_clusters") or []
    if isinstance(others, list) and isinstance(home, str | None):
        fields["affinity_clusters"] = (
            [] if ANYWHERE in others else [*[home] * (bool(home) and home not in others), *others]
        )
    fields |= {name: size[name] for name in RESOURCE_UNITS}
    fields |= {"cluster_size": pods, "image": parsed.pod.containers[0].image}

    notes += [*_defaults(parsed, guessed), *islice(_lookalikes(job), MOST_FAULTS)]
    if waves > 1:
        notes.append(f"Its {parsed.completions} completions run in {waves} waves of up to {pods}, within its runtime")
    if parsed.metadata.labels.get(KUEUE_QUEUE):
        notes.append("Kueue sees it only once its gate opens, and any wait in that queue is not in the plan")
    if not home and not others:
        notes.append("It names no home cluster, so it may run on any that has what it needs")
    brought = {Needed(kind=each["kind"], name=each["metadata"]["name"]) for each in companions}
    needs = dict.fromkeys(each for _, each, is_optional in references(pod) if not is_optional and each not in brought)
    return fields, Manifest(
        job=job,
        companions=tuple(companions),
        name=parsed.metadata.name,
        name_prefix=parsed.metadata.generate_name,
        namespace=parsed.metadata.namespace,
        images=tuple(dict.fromkeys(each.image for each in (*parsed.pod.containers, *parsed.pod.init_containers))),
        placement=parsed.pod.placement,
        needs=tuple(needs),
        queue=parsed.metadata.labels.get(KUEUE_QUEUE),
        notes=tuple(notes),
    )


def with_size_noted(found: Manifest, size: Resources, causes: Mapping[str, str]) -> Manifest:
    """Say what has sized its Pods, by cluster, in place of the defaults that were assumed."""
    why = ", and ".join(f"{cause} on {cluster}" for cluster, cause in causes.items())
    note = f"Each Pod is counted at {size.describe(name for name, amount in size if amount)}, by {why}"
    return found.model_copy(update={"notes": (note, *(each for each in found.notes if _AT_A_DEFAULT not in each))})


def _sorted_out(given: object) -> tuple[Raw, list[Raw]]:
    """The Job and its companions. Nothing is dropped: what Lowtide cannot create is refused."""
    jobs, companions = list[Raw](), list[Raw]()
    if not _is_storable(given):
        raise _refusal("manifest", "holds a NUL character, broken Unicode, NaN or infinity", "Remove it")
    if isinstance(given, dict) and given.get("kind") == "List":
        given = given.get("items")
    objects: list[Any] = without_nulls(given if isinstance(given, list) else [given])
    for index, each in enumerate(objects):
        found = read(Object, each, f"manifest[{index}]")
        if (found.api_version, found.kind) == ("batch/v1", "Job"):
            jobs.append(each)
        elif found.is_companion and found.metadata.name:
            companions.append(each)
        elif found.kind == "CronJob":
            suggestion = (
                "Apply it with kubectl, with `suspend` and Lowtide's annotations in its jobTemplate, for the operator"
            )
            raise _refusal(f"manifest[{index}].kind", "is a CronJob", suggestion)
        else:
            suggestion = f"Apply it with kubectl instead. Lowtide creates a named {', '.join(COMPANION_KINDS)}"
            raise _refusal(f"manifest[{index}].kind", f"is a {found.kind[:60]} of {found.api_version[:60]}", suggestion)
    if len(jobs) != 1:
        raise _refusal("manifest", f"holds {len(jobs)} Jobs", "Give exactly one batch/v1 Job")
    return jobs[0], companions


def _is_storable(document: object) -> bool:
    try:
        text = json.dumps(document, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError):
        return False
    return b"\\u0000" not in text.replace(b"\\\\", b"")


def _check(parsed: JobObject, job: Raw, companions: Sequence[Raw]) -> None:
    metadata, faults = parsed.metadata, []
    if not (metadata.name or metadata.generate_name) or len(metadata.name or "") > LONGEST_JOB_NAME:
        faults.append(
            _fault("metadata.name", f"must be given, in up to {LONGEST_JOB_NAME} characters", "Give it or generateName")
        )
    if not parsed.pod.containers or not all(
        each.image for each in (*parsed.pod.containers, *parsed.pod.init_containers)
    ):
        faults.append(_fault("spec.template.spec.containers", "needs a container, and an image for each", "Add it"))
    if job["spec"]["template"]["spec"].get("restartPolicy") not in ("Never", "OnFailure"):
        faults.append(
            _fault("spec.template.spec.restartPolicy", "must be Never or OnFailure in a Job", "Set it to Never")
        )
    if 0 in (parsed.parallelism, parsed.completions):
        faults.append(
            _fault("spec", "has a parallelism or completions of 0, so it would run nothing", "Give 1 or more")
        )
    places = set[str]()
    for each in companions:
        if (place := f"{each['kind']}/{each['metadata']['name']}") in places:
            faults.append(_fault(place, "is given twice", "Keep one"))
        places.add(place)
        if each["metadata"].get("namespace") not in (None, metadata.namespace):
            faults.append(_fault(f"{place}.metadata.namespace", "is not the Job's namespace", "Give both the same one"))
        if each["metadata"].get("finalizers"):
            faults.append(_fault(f"{place}.metadata.finalizers", "would make it outlive its Job", "Remove them"))
        faults += (
            _fault(f"{place}.metadata.{path}", "is a mark that Lowtide sets itself", "Remove it")
            for path, key, _ in walk(each["metadata"])
            if key.startswith("lowtide/")
        )
    faults += _leftovers(job)
    if faults:
        raise Refusal(*faults[:MOST_FAULTS])


def _leftovers(job: Raw) -> Iterator[Fault]:
    for path, key, value in walk(job):
        if isinstance(value, str) and _cannot_be_meant(path, value):
            yield _fault(path, f"is an unfilled placeholder, {value[:80]}", "Put the real value in its place")
        elif key.startswith("lowtide/"):
            yield _fault(path, "is a mark that Lowtide sets itself", "Remove it")


def _cannot_be_meant(path: str, value: str) -> bool:
    """Only where Kubernetes could not use it. Anywhere else, `<PAD>` may be the very value that is wanted."""
    if _IMAGE.search(path):
        return bool(re.search(r"[$<{]", value))
    return bool(_PLACEHOLDER.fullmatch(value) and _NAME.search(path) and not _FREE_TEXT.search(path))


def _lookalikes(job: Raw) -> Iterator[str]:
    for path, _, value in walk(job):
        if isinstance(value, str) and _PLACEHOLDER.fullmatch(value):
            yield f"{path} is {value[:80]}, which looks like a placeholder, and is used as it is"


def _strip_export(job: Raw, companions: Sequence[Raw]) -> Iterator[str]:
    """`kubectl get -o yaml` includes what belonged to the Job that it read, and no server takes that back."""
    spec, removed = job["spec"], [key for key in _SET_BY_A_SERVER if job["metadata"].pop(key, None)]
    removed += ["status"] * bool(job.pop("status", None))
    for each in companions:
        gone = [key for key in _SET_BY_A_SERVER if each["metadata"].pop(key, None)]
        removed += [f"the {key} of {each['kind']}/{each['metadata']['name']}" for key in gone]
    if not spec.get("manualSelector") and spec.pop("selector", None):
        removed.append("selector")
        for metadata in (job["metadata"], spec["template"].get("metadata")):
            if isinstance(metadata, dict) and isinstance(labels := metadata.get("labels"), dict):
                metadata["labels"] = {key: value for key, value in labels.items() if key not in _JOB_LABELS}
    if removed:
        yield f"What a server had filled in is left for the next to fill in again: {', '.join(removed)}"


def _defaults(parsed: JobObject, guessed_claims: Sequence[str]) -> Iterator[str]:
    whole = as_resources(parsed.pod.resources.asked)
    for container in parsed.pod.containers:
        asked = as_resources(container.resources.asked)
        if missing := [name for name in ("cpu", "mem_gb") if not (getattr(asked, name) or getattr(whole, name))]:
            yield f"The container {container.name} {_AT_A_DEFAULT} {DEFAULT_REQUEST.describe(missing)}"
    for name in guessed_claims:
        yield f"The claim {name} is not defined in the file, and is counted as one GPU"


def _fault(field: str, message: str, suggestion: str) -> Fault:
    return Fault.of("manifest", field, message, suggestion)


def _refusal(field: str, message: str, suggestion: str) -> Refusal:
    return Refusal(_fault(field, message, suggestion))
