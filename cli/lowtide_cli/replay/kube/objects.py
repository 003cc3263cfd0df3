"""What a Job or a Workload shows of its size, and of how long it ran."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field

from lowtide.annotations import DEADLINE, PRIORITY, pods_and_waves
from lowtide.kube.pod_status import Condition, Time, after
from lowtide.parsing import parse
from lowtide.pods import DEFAULT_REQUEST, Fragment, PodSpec
from lowtide.resources import Resources
from lowtide.values import Count, Instant

Priority = Annotated[int, Field(ge=-(2**31), lt=2**31)]

_KUEUE_PRIORITY = "kueue.x-k8s.io/priority-class"


@dataclass(frozen=True, slots=True)
class Owner:
    kind: str
    name: str
    uid: str = ""


@dataclass(frozen=True, slots=True)
class Item:
    """All that a replay needs of one Job or Workload."""

    kind: str
    namespace: str
    name: str
    uid: str
    owners: tuple[Owner, ...]
    created_at: datetime
    has_started: bool
    has_ended: bool
    seconds: float
    """How long it ran after it was last let go, if it has ended."""
    earlier_seconds: float
    """How long it ran before Kueue put it back in its queue."""
    demand: Resources
    is_size_assumed: bool
    annotations: Mapping[str, str]
    """Lowtide's deadline and priority, where it has them."""
    priority: int | None
    names_priority_class: bool

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class _PodSize(NamedTuple):
    demand: Resources
    is_assumed: bool


def _size_fields(node: object) -> object:
    """A Pod's spec, or its containers, without what has no bearing on its size."""
    if isinstance(node, list):
        return [_size_fields(each) for each in node]
    if not isinstance(node, dict):
        return node
    own = {key: node[key] for key in ("resources", "restartPolicy", "overhead") if key in node}
    return own | {key: _size_fields(node[key]) for key in ("containers", "initContainers") if key in node}


@lru_cache(maxsize=4096)
def _size_of(fields: str) -> _PodSize:
    """Kept by the JSON of the fields that make a size, since thousands of Jobs share a few sizes."""
    pod = parse(PodSpec, json.loads(fields))
    demand = pod.demand(DEFAULT_REQUEST)
    return _PodSize(demand=demand, is_assumed=demand != pod.demand())


def _ours(annotations: object) -> object:
    if not isinstance(annotations, dict):
        return annotations
    return {key: str(annotations[key]) for key in (DEADLINE, PRIORITY) if key in annotations}


_Annotations = Annotated[dict[str, str] | None, BeforeValidator(_ours)]


class _Template(Fragment):
    annotations: _Annotations = Field(None, validation_alias=AliasPath("metadata", "annotations"))
    spec: dict[str, Any]
    containers: list[Any] = Field(min_length=1, validation_alias=AliasPath("spec", "containers"))
    claims: list[Any] | None = Field(None, validation_alias=AliasPath("spec", "resourceClaims"))
    priority: Priority | None = Field(None, validation_alias=AliasPath("spec", "priority"))
    priority_class: str | None = Field(None, validation_alias=AliasPath("spec", "priorityClassName"))

    def size(self, pods: int) -> _PodSize:
        """Of that many Pods. Each claim counts as a GPU, as in a manifest that does not define it."""
        one = _size_of(json.dumps(_size_fields(self.spec)))
        demand = one.demand + Resources(gpu=len(self.claims)) if self.claims else one.demand
        return _PodSize(demand.times(pods), one.is_assumed)


class _Metadata(Fragment):
    name: str
    namespace: str = ""
    uid: str = ""
    creation_timestamp: Instant
    labels: dict[str, Any] = {}
    annotations: _Annotations = None
    owner_references: tuple[Owner, ...] = ()


class _Object(Fragment):
    metadata: _Metadata
    conditions: tuple[Condition, ...] | None = Field(None, validation_alias=AliasPath("status", "conditions"))

    def _condition(self, *kinds: str) -> Condition | None:
        return next((each for each in self.conditions or () if each.type in kinds and each.status == "True"), None)

    def _item(
        self,
        kind: str,
        pod_sets: Sequence[tuple[_Template, int]],
        *,
        began: datetime | None,
        ended: datetime | None,
        priority: int | None,
        earlier_seconds: float = 0,
    ) -> Item:
        metadata, templates = self.metadata, [template for template, _ in pod_sets]
        sizes = [template.size(count) for template, count in pod_sets if count]
        own_last = (*(each.annotations for each in reversed(templates)), metadata.annotations)
        return Item(
            kind=kind,
            namespace=metadata.namespace,
            name=metadata.name,
            uid=metadata.uid,
            owners=metadata.owner_references,
            created_at=metadata.creation_timestamp,
            has_started=bool(began or earlier_seconds),
            has_ended=bool(ended),
            seconds=_seconds(began, ended) if began and ended else 0,
            earlier_seconds=earlier_seconds,
            demand=Resources.total(each.demand for each in sizes),
            is_size_assumed=any(each.is_assumed for each in sizes),
            annotations={key: text for each in own_last for key, text in (each or {}).items()},
            priority=priority,
            names_priority_class=_KUEUE_PRIORITY in metadata.labels or any(each.priority_class for each in templates),
        )


def _seconds(began: datetime, ended: datetime) -> float:
    """Negative if it ends before it begins, so that the job is found to be bad."""
    return ((ended if ended < began else after(began, ended)) - began).total_seconds()


class Job(_Object):
    template: _Template = Field(validation_alias=AliasPath("spec", "template"))
    parallelism: Count | None = Field(None, validation_alias=AliasPath("spec", "parallelism"))
    """Kueue lowers it when it admits only some of the Pods."""
    completions: Count | None = Field(None, validation_alias=AliasPath("spec", "completions"))
    start_time: Time = Field(None, validation_alias=AliasPath("status", "startTime"))
    """Kubernetes sets it again each time that the Job is resumed."""
    completion_time: Time = Field(None, validation_alias=AliasPath("status", "completionTime"))
    failed: Count | None = Field(None, validation_alias=AliasPath("status", "failed"))
    succeeded: Count | None = Field(None, validation_alias=AliasPath("status", "succeeded"))

    def item(self) -> Item:
        verdict, suspension = self._condition("Complete", "Failed"), self._condition("Suspended")
        ended = self.completion_time or (verdict.last_transition_time if verdict else None)
        if ended and suspension and self.start_time and (since := suspension.last_transition_time):
            ended = max(self.start_time, min(ended, since))
        had_no_pod = verdict and verdict.reason == "DeadlineExceeded" and not (self.failed or self.succeeded)
        pods, _ = pods_and_waves(self.parallelism, self.completions)
        began = None if had_no_pod else self.start_time
        return self._item("Job", [(self.template, pods)], began=began, ended=ended, priority=self.template.priority)


class _PodSet(Fragment):
    name: str = "main"
    count: Count = 1
    template: _Template


class _Assignment(Fragment):
    name: str = "main"
    count: Count | None = None


class Workload(_Object):
    pod_sets: tuple[_PodSet, ...] = Field(min_length=1, validation_alias=AliasPath("spec", "podSets"))
    priority: Priority | None = Field(None, validation_alias=AliasPath("spec", "priority"))
    assignments: tuple[_Assignment, ...] | None = Field(
        None, validation_alias=AliasPath("status", "admission", "podSetAssignments")
    )
    earlier_seconds: Count | None = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("status", "accumulatedPastExecutionTimeSeconds"),
            AliasPath("status", "accumulatedPastExexcutionTimeSeconds"),  # as v1beta1 spells it
        ),
    )

    def item(self) -> Item:
        admitted, finished = self._condition("Admitted"), self._condition("Finished")
        counts = {each.name: each.count for each in self.assignments or () if each.count is not None}
        return self._item(
            "Workload",
            [(each.template, counts.get(each.name, each.count)) for each in self.pod_sets],
            began=admitted.last_transition_time if admitted else None,
            ended=finished.last_transition_time if finished else None,
            priority=self.priority,
            earlier_seconds=self.earlier_seconds or 0,
        )
