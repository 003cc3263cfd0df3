"""The little that the operator reads of a Workload. It keeps thousands, so their Pod templates are dropped."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeVar

from pydantic import ValidationError

from lowtide import annotations
from lowtide.kube.kinds import Manifest
from lowtide.kube.objects import Metadata, Owner
from lowtide.kube.pod_status import Condition
from lowtide.kueue import WorkloadPods
from lowtide.pods import DEFAULT_REQUEST, GPU_LABELS, PodSpec, without_others
from lowtide.resources import Resources
from lowtide.runtimes import ASSUMED_MINUTES, series_of_pods
from lowtide.values import Value
from lowtide_operator.adoption.allowances import Allowance
from lowtide_operator.adoption.states import State
from lowtide_operator.kinds import MANAGER
from lowtide_operator.kueue.memory import Memory, Plan, Terms
from lowtide_operator.kueue.names import MEMORY

V = TypeVar("V", bound=Value)

LONGEST_STEM = 235
"""Of an id, which the hub takes in up to 253 characters."""


@dataclass(frozen=True)
class Shape:
    pod_sets: tuple[WorkloadPods, ...]
    """A container that asks for nothing counts at a default, as in a Job."""
    takes: Resources
    """Of a quota, where such a container counts for nothing."""
    image: str | None
    gpu_labels: dict[str, str]
    series: str
    """Unless it names one, or a CronJob made it."""


@dataclass(frozen=True)
class Workload:
    metadata: Metadata
    owner: Owner | None
    local_queue: str
    shape: Shape
    template_annotations: dict[str, str]
    """Lowtide's, on its first Pod template."""
    has_run_id: bool
    """That template is of a Job that Lowtide's dispatcher made."""
    is_active: bool
    switched_by: frozenset[str]
    """The field managers that own `spec.active`."""
    conditions: dict[str, Condition]
    checks: tuple[Manifest, ...]
    reserved_in: str
    """The ClusterQueue in which it has quota."""
    past_seconds: int
    worker: str | None
    nominated: tuple[str, ...]
    gone_at: datetime | None = None
    """When it was found deleted. The rest is then as last seen."""

    @classmethod
    def of(cls, body: Manifest) -> "Workload":
        metadata, spec, status = Metadata.model_validate(body["metadata"]), body["spec"], body.get("status") or {}
        owners = sorted(body["metadata"].get("ownerReferences", ()), key=lambda each: not each.get("controller"))
        pod_sets = spec.get("podSets") or [{}]
        first = pod_sets[0].get("template", {}).get("metadata", {})
        managers = body["metadata"].get("managedFields", ())
        return cls(
            metadata=metadata,
            owner=Owner.model_validate(owners[0]) if owners else None,
            local_queue=spec.get("queueName", ""),
            shape=_shape_of(pod_sets),
            template_annotations=ours_among(first.get("annotations")),
            has_run_id=annotations.RUN_ID in first.get("labels", ()),
            is_active=spec.get("active", True),
            switched_by=frozenset(
                each.get("manager", "") for each in managers if "f:active" in each.get("fieldsV1", {}).get("f:spec", ())
            ),
            conditions={each["type"]: Condition.model_validate(each) for each in status.get("conditions", ())},
            checks=tuple(status.get("admissionChecks", ())),
            reserved_in=status.get("admission", {}).get("clusterQueue", ""),
            past_seconds=status.get("accumulatedPastExecutionTimeSeconds", 0),
            worker=status.get("clusterName"),
            nominated=tuple(status.get("nominatedClusterNames", ())),
        )

    @property
    def uid(self) -> str:
        return self.metadata.uid

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @cached_property
    def id(self) -> str:
        return self.id_in(self.memory.life)

    def id_in(self, life: int) -> str:
        stem = f"{self.namespace}.{self.metadata.name}"[:LONGEST_STEM]
        return f"{stem}.{self.uid[:8]}" + (f".{life}" if life > 1 else "")

    @cached_property
    def state(self) -> State:
        """Its state. A copy has another Workload's annotations, but is new."""
        written = self.metadata.annotations.get(annotations.STATE) if self._has_own_annotations else None
        return next((each for each in State if each == written), State.NEW)

    @cached_property
    def memory(self) -> Memory:
        return self._kept(MEMORY, Memory)

    @cached_property
    def plan(self) -> Plan:
        return self._kept(annotations.PLAN, Plan)

    @property
    def has_provisional_receipt(self) -> bool:
        return annotations.has_provisional_receipt(self.metadata.annotations)

    @property
    def runtime(self) -> timedelta:
        stated = self.memory.terms.fields.get("runtime_minutes")
        return timedelta(minutes=self.plan.runtime_minutes or stated or ASSUMED_MINUTES)

    def allowance(self, deadline: datetime, terms: Terms, plan: Plan) -> Allowance:
        stated = terms.fields.get("runtime_minutes")
        return Allowance(self.metadata.creation_timestamp, deadline, stated, plan.allowed_minutes)

    @property
    def deadline(self) -> datetime | None:
        """When it must have ended: by its annotation or `lowtide deadline`, and before its CronJob's next run."""
        terms = self.memory.terms
        return terms.deadline and terms.capped(self.plan.in_place_of(terms.deadline))

    def condition(self, kind: str) -> Condition | None:
        """That condition, if it is true."""
        found = self.conditions.get(kind)
        return found if found and found.status == "True" else None

    def since(self, kind: str) -> datetime | None:
        """Since when that condition has been true."""
        found = self.condition(kind)
        return (found.last_transition_time or self.metadata.creation_timestamp) if found else None

    @cached_property
    def is_over(self) -> bool:
        return bool(self.gone_at or self.metadata.deletion_timestamp or self.condition("Finished"))

    @property
    def is_deactivated_by_kueue(self) -> bool:
        """As for its maximum execution time, too many requeues, or a check that rejected it."""
        evicted = self.condition("Evicted")
        return not self.is_active and bool(
            (evicted and evicted.reason.startswith("DeactivatedDueTo"))
            or self.condition("DeactivationTarget")
            or any(each["state"] == "Rejected" for each in self.checks)
        )

    @property
    def is_ours_to_reactivate(self) -> bool:
        """Whether our hold is all that keeps it inactive. Whoever else sets `spec.active` comes to own that field."""
        is_only_ours = self.switched_by <= {MANAGER} and not self.is_deactivated_by_kueue
        return self.state is State.HELD and not self.is_active and is_only_ours

    @property
    def _has_own_annotations(self) -> bool:
        written, first = self.metadata.annotations.get(annotations.JOB_ID, ""), self.id_in(1)
        return first in (written, written.rpartition(".")[0])

    def _kept(self, key: str, model: type[V]) -> V:
        """An annotation's content, which is empty for a copy, and if someone has garbled it."""
        with suppress(ValidationError):
            if self._has_own_annotations:
                return model.model_validate_json(self.metadata.annotations.get(key, "{}"))
        return model()


def ours_among(found: dict[str, str] | None) -> dict[str, str]:
    return {key: text for key, text in (found or {}).items() if key.startswith(annotations.PREFIX)}


def _shape_of(pod_sets: list[Manifest]) -> Shape:
    """A pod set that cannot be read counts at the default, so that its Workload still passes its check."""
    sized, takes, images, gpu_labels = list[WorkloadPods](), Resources(), list[str](), dict[str, str]()
    for each in pod_sets:
        pod, count = PodSpec(), each.get("count", 1)
        with suppress(ValidationError):
            pod = PodSpec.model_validate(each.get("template", {}).get("spec", {}))
        if count:
            size = without_others(pod.demand(DEFAULT_REQUEST)) if pod.containers else DEFAULT_REQUEST
            sized.append(WorkloadPods(size=size, count=count))
            takes += without_others(pod.demand()).times(count)
            images += (container.image for container in pod.containers if container.image)
            if size.gpu and not gpu_labels:
                gpu_labels = {key: pod.node_selector[key] for key in GPU_LABELS if key in pod.node_selector}
    default = (WorkloadPods(size=DEFAULT_REQUEST, count=1),)
    series = series_of_pods(each.get("template", {}).get("spec", {}) for each in pod_sets)
    return Shape(tuple(sized) or default, takes, next(iter(images), None), gpu_labels, series)
