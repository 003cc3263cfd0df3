"""Whether a request makes sense by itself."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import get_args

from lowtide.errors import Fault, suggest_one_of
from lowtide.figures import stamp
from lowtide.messages.runs import ClusterMode
from lowtide_hub.admission.groups import matches_image
from lowtide_hub.admission.submission import Submission


def size(submission: Submission) -> Iterator[Fault]:
    request = submission.request
    for field in ("cpu", "mem_gb", "gpu"):
        value = getattr(request, field)
        if request.resources and value:
            message, suggestion = "is given beside resources", "Give the three numbers or resources, not both"
            yield Fault.of("size", field, message, suggestion, value=value)
        elif not request.resources and value is None and field != "gpu":
            suggestion = 'Give cpu and mem_gb, or resources as in {"cpu": "2", "memory": "8g"}'
            yield Fault.of("size", field, "is required", suggestion)


def gpu_type(submission: Submission) -> Iterator[Fault]:
    request = submission.request
    if request.gpu_type and request.asked and not request.asked.gpu:
        message, suggestion = "is given for a job that asks for no GPU", "Ask for a GPU, or leave it out"
        yield Fault.of("gpu-type", "gpu_type", message, suggestion, value=list(request.gpu_type))


def in_place(submission: Submission) -> Iterator[Fault]:
    request = submission.request
    if request.in_place and request.in_place.workload:
        if request.read_manifest or not request.affinity_clusters:
            message = "has a workload, which needs affinity_clusters and takes no manifest"
            yield Fault.of("in-place", "in_place", message, "Leave it to the operator")
    elif request.in_place and not (request.read_manifest and request.affinity_clusters == (request.home_cluster,)):
        message, suggestion = "needs a manifest, and its home_cluster as its only cluster", "Leave it to the operator"
        yield Fault.of("in-place", "in_place", message, suggestion)
    if request.in_place and request.after and not request.is_only_counted:
        message, suggestion = (
            "is given for an adopted Job, whose hold can lapse",
            "Submit the Job with `lowtide submit`",
        )
        yield Fault.of("in-place", "after", message, suggestion)


def pausable(submission: Submission) -> Iterator[Fault]:
    request = submission.request
    if request.pausable and (found := request.read_manifest) and found.queue:
        message = "is set for a Job in a queue of Kueue's, which only Kueue may suspend"
        yield Fault.of("pausable", "pausable", message, "Leave it out, or take the Job out of the queue")


def deadline(submission: Submission) -> Iterator[Fault]:
    request, now = submission.request, submission.now
    if request.deadline_minutes and request.deadline:
        message, suggestion, value = "is given beside deadline", "Give one of the two", request.deadline_minutes
        yield Fault.of("deadline", "deadline_minutes", message, suggestion, value=value)
    elif submission.deadline and not request.in_place:  # an adopted Job may have run while the hub was away
        start, runtime = max(now, request.not_before or now), timedelta(minutes=request.stated_minutes or 0)
        yield from too_soon(submission.deadline, start + runtime, runtime, now if request.deadline_minutes else None)


def too_soon(deadline: datetime, end: datetime, runtime: timedelta, counted_from: datetime | None) -> Iterator[Fault]:
    """`end` is the earliest that the job can end. `counted_from` is set if the deadline was given in minutes."""
    if end < deadline:
        return
    minute, field = timedelta(minutes=1), "deadline_minutes" if counted_from else "deadline"
    value = (deadline - counted_from) / minute if counted_from else stamp(deadline)
    if not runtime:
        suggestion = f"The deadline bounds the job's end: move it past {stamp(end)}"
        yield Fault.of("deadline", field, "leaves no time after the earliest start", suggestion, value=value)
    elif end > deadline:
        least = f"{(end - counted_from) / minute:g} or more" if counted_from else stamp(end)
        yield Fault.of(
            "deadline",
            field,
            f"leaves less than the runtime of {runtime / minute:g} minutes after the earliest start",
            f"The deadline bounds the job's end: move it to {least}, or lower runtime_minutes",
            value=value,
        )


def cluster_mode(submission: Submission) -> Iterator[Fault]:
    request, rules = submission.request, submission.cluster_rules
    count, mode = request.cluster_size, request.mode

    def fault(field: str, message: str, suggestion: str) -> Fault:
        value = count if field == "cluster_size" else mode
        return Fault.of("cluster-mode", field, message, suggestion, value=value)

    if not 1 <= count <= rules.max_size:
        yield fault(
            "cluster_size", f"must be from 1 to {rules.max_size}", f"Set it to {min(max(1, count), rules.max_size)}"
        )
    if mode not in get_args(ClusterMode):
        yield fault("cluster_mode", "is not a mode", suggest_one_of(mode, get_args(ClusterMode)))
    elif mode == "single-node" and count > 1:
        yield fault(
            "cluster_mode", f"has one container, but cluster_size is {count}", "Use multi-node or multi-container"
        )
    else:
        for image in request.images:
            if modes := next(
                (m for p, m in rules.image_modes.items() if matches_image(p, image) and mode not in m), None
            ):
                yield fault(
                    "cluster_mode", f"is not one that {image} allows", f"Use {' or '.join(modes)}, or another image"
                )
