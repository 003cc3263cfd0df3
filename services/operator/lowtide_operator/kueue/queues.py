"""Kueue's queues, checks and MultiKueue configs, as their watches show them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

from lowtide.kube.kinds import Kind, Manifest
from lowtide.pods import as_resources
from lowtide.quantities import parse_quantity
from lowtide.resources import RESOURCE_UNITS
from lowtide_operator.client import KubeClient
from lowtide_operator.kueue import names
from lowtide_operator.kueue.workloads import Workload, ours_among

T = TypeVar("T")


@dataclass(frozen=True)
class LocalQueue:
    cluster_queue: str
    annotations: dict[str, str]


class Watched(Generic[T]):
    """The objects of one kind, by namespace and name. `on_change` is called when what is read of one changes."""

    def __init__(self, kind: Kind, read: Callable[[Manifest], T]) -> None:
        self.kind, self._read = kind, read
        self.on_change: Callable[[tuple[str, str]], None] = lambda _key: None
        self.found: dict[tuple[str, str], T] = {}
        self.is_listed = False
        self._uids: dict[tuple[str, str], str] = {}

    def see(self, body: Manifest, is_deleted: bool = False) -> None:
        key = body["metadata"].get("namespace", ""), body["metadata"]["name"]
        before = self.found.get(key)
        if is_deleted:
            self._drop(key)
        else:
            self.found[key], self._uids[key] = self._read(body), body["metadata"]["uid"]
        if self.found.get(key) != before:
            self.on_change(key)

    def keep_only(self, uids: Collection[str]) -> None:
        for key in [key for key, uid in self._uids.items() if uid not in uids]:
            self._drop(key)
            self.on_change(key)
        self.is_listed = True

    async def get(self, kube: KubeClient, namespace: str, name: str) -> T | None:
        """One that the watch has not shown is asked for, since it may be as new as the Workload that names it."""
        if name and (namespace, name) not in self.found and (body := await kube.get(self.kind, namespace, name)):
            return self.found.get((namespace, name)) or self._read(body)
        return self.found.get((namespace, name))

    def _drop(self, key: tuple[str, str]) -> None:
        self.found.pop(key, None)
        self._uids.pop(key, None)


class Queues:
    def __init__(self, kube: KubeClient) -> None:
        self._kube = kube
        self.checks = Watched(names.ADMISSION_CHECK, dict[str, Manifest])
        self.local_queues = Watched(names.LOCAL_QUEUE, _local_queue)
        self.quotas = Watched(names.CLUSTER_QUEUE, _quota)
        self.workers = Watched(names.MULTIKUEUE_CONFIG, lambda body: tuple[str, ...](body["spec"]["clusters"]))

    @property
    def are_listed(self) -> bool:
        return self.checks.is_listed and self.local_queues.is_listed and self.quotas.is_listed

    def checks_by(self, controller: str, workload: Workload) -> list[Manifest]:
        """The states of the Workload's checks that this controller answers."""
        return [each for each in workload.checks if self._spec_of(each).get("controllerName") == controller]

    def is_multikueues(self, workload: Workload) -> bool:
        return bool(self.checks_by(names.MULTIKUEUE_CONTROLLER, workload))

    def cluster_queue_of(self, workload: Workload) -> str:
        queue = self.local_queues.found.get((workload.namespace, workload.local_queue))
        return workload.reserved_in or (queue.cluster_queue if queue else "")

    async def local_queue_of(self, workload: Workload) -> LocalQueue | None:
        return await self.local_queues.get(self._kube, workload.namespace, workload.local_queue)

    async def workers_for(self, workload: Workload) -> tuple[str, ...]:
        """The MultiKueueClusters that it may run on."""
        return await self.workers.get(self._kube, "", self.config_for(workload)) or ()

    def config_for(self, workload: Workload) -> str:
        """The name of its MultiKueueConfig, if it has one."""
        checks = self.checks_by(names.MULTIKUEUE_CONTROLLER, workload)
        return next((self._spec_of(each).get("parameters", {}).get("name", "") for each in checks), "")

    def _spec_of(self, state: Manifest) -> Manifest:
        return self.checks.found.get(("", state["name"]), {}).get("spec", {})


def _local_queue(body: Manifest) -> LocalQueue:
    return LocalQueue(body.get("spec", {}).get("clusterQueue", ""), ours_among(body["metadata"].get("annotations")))


def _quota(body: Manifest) -> dict[str, float]:
    """A ClusterQueue's nominal quota, over all its flavours. Where it has none, what it may borrow stands in."""
    amounts = dict[str, float]()
    for group in body.get("spec", {}).get("resourceGroups", ()):
        for each in (resource for flavour in group["flavors"] for resource in flavour["resources"]):
            amount = parse_quantity(each["nominalQuota"]) or parse_quantity(each.get("borrowingLimit", 0))
            amounts[each["name"]] = amounts.get(each["name"], 0) + amount
    quota = as_resources(amounts)
    return {name: quota[name] for name in RESOURCE_UNITS if quota[name]}
