"""On which Nodes a waiting job's Pods could have room, if some of the runs there were stopped."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lowtide.messages.runs import NodeRoom, NodeRooms, ReadNodeRooms
from lowtide.resources import TOLERANCE, Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import State
from lowtide_hub.jobs.work import Work
from lowtide_hub.scheduling.queued_jobs import JobClass
from lowtide_hub.scheduling.tenants import Tenant

MOST_LAYOUTS = 8

Cost = tuple[float, int]
"""At least how many runs must stop, and the place of the last of them in the order of stopping."""
_Offer = tuple[Cost, int, int]
"""The cost for each Pod, how many more Pods that makes room for as a negative number, and the Node's index."""


class NodeQuestion(NamedTuple):
    job_class: JobClass
    cluster: str
    gpu_type: str | None

    def as_call(self, cluster: Cluster) -> ReadNodeRooms:
        work = self.job_class.work
        return ReadNodeRooms(
            cluster=cluster.name,
            namespace=work.namespace,
            placement=work.placement,
            pods=work.pods,
            gpus=work.largest_pod.gpu,
            gpu_type=cluster.label_for(self.gpu_type),
        )


NodeAnswers = Mapping[NodeQuestion, NodeRooms | None]
"""None where the dispatcher gave no answer."""


class NodeLack(NamedTuple):
    resource: str
    amount: float
    runs: Mapping[str, Resources]
    """What each run holds of that Node."""


def has_nodes(cluster: Cluster) -> bool:
    """A local cluster is one pool, and so is one that exists only in a replay."""
    return cluster.spec.executor != "local" and cluster.survey is not None


def shows_nodes(cluster: Cluster) -> bool:
    return bool(cluster.survey and cluster.survey.capacity)


def like_for_like(work: Work, gpu_type: str | None, there: Iterable[Tenant]) -> NodeRooms:
    """All that is certain where Nodes cannot be seen: a Pod leaves its own room, to one with the same rights to it."""
    pod, nodes, placed = work.placement, list[NodeRoom](), {}
    for tenant in there:
        if not tenant.job or not tenant.job.attempts[-1].started_at:
            continue
        other, placed[tenant.run_id] = tenant.work.placement, tenant.work.pods
        is_alike = (
            pod.selector.items() <= other.selector.items()
            and pod.terms in ((), other.terms)
            and pod.node_name in ("", other.node_name)
            and set(other.tolerations) <= set(pod.tolerations)
            and other.device_taints() <= pod.device_taints()
            and pod.runtime_class == other.runtime_class
            and tenant.job.attempts[-1].site.gpu_type == gpu_type
        )
        if is_alike:
            nodes += [NodeRoom(free=Resources(), runs={tenant.run_id: _pod_size(tenant.work)})] * tenant.work.pods
    return NodeRooms(pod=_pod_size(work), nodes=tuple(nodes), placed=placed)


def _pod_size(work: Work) -> Resources:
    return work.placement.size.at_least(Resources(gpu=work.largest_pod.gpu))


class Nodes:
    """The Nodes that can take a job's Pods, once some tenants have gone and those that have no Node yet have one."""

    def __init__(
        self, rooms: NodeRooms, work: Work, there: Sequence[Tenant], is_gone: Callable[[Tenant], bool]
    ) -> None:
        self._pod, self._pods, self._nodes = rooms.pod, work.pods, rooms.nodes or ()
        self._needs = [(name, amount) for name, amount in rooms.pod if amount]
        self._nodes_of = defaultdict[str, list[int]](list)
        for index, node in enumerate(self._nodes):
            for run_id in node.runs:
                self._nodes_of[run_id].append(index)
        self._free = self._without([node.free for node in self._nodes], (x.run_id for x in there if is_gone(x)))
        self._rivals = list[Resources]()
        """Pods that fit nowhere now, and would take what comes free."""
        for tenant in sorted((x for x in there if not (x.is_leaving or is_gone(x))), key=lambda x: not x.awaits):
            if (count := _unplaced(tenant, rooms.placed)) and not tenant.work.placement.is_apart_from(work.placement):
                self._place(tenant, count)

    def layouts(self, stoppable: Sequence[str]) -> Iterator[tuple[Cost, list[NodeLack]]]:
        """A few ways to place the Pods, cheapest first, each with what its Nodes lack. `stoppable` are run ids."""
        ranks = {run_id: rank for rank, run_id in enumerate(stoppable)}
        has = Counter({index: self._count_in(free) for index, free in enumerate(self._free)})
        if has.total() >= self._pods:
            yield (0, 0), []
            return
        offers = self._offers(has, ranks)
        for first in range(min(MOST_LAYOUTS, len(offers))):
            if completed := self._completed(has, offers[first:], ranks):
                cost, counts = completed
                yield cost, [lack for index, count in counts.items() for lack in self._lacks(index, count)]

    def is_contested(self, stopped: Collection[str]) -> bool:
        """Whether Pods that wait for a Node already could take the room that these runs leave."""
        if not self._rivals:
            return False
        free = self._without(self._free, stopped)
        for size in self._rivals:
            _put(size, free, range(len(free)))
        return sum(map(self._count_in, free)) < self._pods

    def _without(self, free: Sequence[Resources], runs: Iterable[str]) -> list[Resources]:
        left = list(free)
        for run_id in runs:
            for index in self._nodes_of.get(run_id, ()):
                left[index] += self._nodes[index].runs[run_id]
        return left

    def _place(self, tenant: Tenant, count: int) -> None:
        """One that awaits runs goes where they were, and is owed all that is free there until it fits."""
        gpu_type = next(iter(tenant.demand.gpu_types), None) if self._pod.gpu_types else None
        size = _pod_size(tenant.work).with_gpu_type(gpu_type)
        own = [index for run_id in tenant.awaits for index in self._nodes_of.get(run_id, ())]
        for _ in range(count):
            if _put(size, self._free, own) or _put(size, self._free, range(len(self._free))):
                continue
            if not tenant.awaits:
                self._rivals.append(size)
            for index in own:
                self._free[index] = Resources()

    def _count_in(self, room: Resources) -> int:
        return min(self._pods, self._pod.copies_in(room)) if self._needs else self._pods

    def _offers(self, has: Counter[int], ranks: Mapping[str, int]) -> list[_Offer]:
        wanted = self._pods - has.total()
        return sorted(filter(None, (self._offer(index, count, wanted, ranks) for index, count in has.items())))

    def _offer(self, index: int, has: int, wanted: int, ranks: Mapping[str, int]) -> _Offer | None:
        """The cheapest way to have up to `wanted` more Pods on a Node than it `has` room for."""
        there = self._nodes[index].runs.items()
        runs = [(ranks[run], held, min(self._pods, len(self._nodes_of[run]))) for run, held in there if run in ranks]
        found = []
        for more in range(1, wanted + 1 if runs else 0):
            costs = [_least(lack, runs) for lack in self._lacks(index, has + more)]
            if not all(costs):
                break
            count, rank = max(filter(None, costs), default=(0, 0))
            found.append(((count / more, rank), -more, index))
        return min(found, default=None)

    def _completed(
        self, has: Counter[int], offers: list[_Offer], ranks: Mapping[str, int]
    ) -> tuple[Cost, dict[int, int]] | None:
        """Take the cheapest offers: their cost, and how many Pods go on each of their Nodes. None if they run out."""
        wanted, counts, stops, last = self._pods - has.total(), dict[int, int](), 0.0, 0
        while wanted and offers:
            (per_pod, rank), minus, index = heapq.heappop(offers)
            count, more = counts.get(index, has[index]), -minus
            if more <= wanted:
                counts[index] = count = count + more
                wanted, stops, last = wanted - more, stops + per_pod * more, max(last, rank)
            if wanted and (offer := self._offer(index, count, wanted, ranks)):
                heapq.heappush(offers, offer)
        return None if wanted else ((round(stops, 6), last), counts)

    def _lacks(self, index: int, pods: int) -> list[NodeLack]:
        short = ((name, amount * pods - self._free[index][name]) for name, amount in self._needs)
        return [NodeLack(name, amount, self._nodes[index].runs) for name, amount in short if amount > TOLERANCE]


def _unplaced(tenant: Tenant, placed: Mapping[str, int]) -> int:
    """How many of its Pods have yet to get a Node. One that runs may have fewer Pods left than it began with."""
    count = placed.get(tenant.run_id, 0)
    if tenant.job and tenant.job.state is State.RUNNING and (count or tenant.work.is_adopted):
        return 0
    return max(0, tenant.work.pods - count)


def _put(size: Resources, free: list[Resources], among: Iterable[int]) -> bool:
    """Give a Pod the emptiest of these Nodes that fits it, as Kubernetes does by default. False if none does."""
    index = max((each for each in among if size.fits(free[each])), key=lambda each: free[each].cpu, default=None)
    if index is not None:
        free[index] -= size
    return index is not None


def _least(lack: NodeLack, runs: Sequence[tuple[int, Resources, int]]) -> Cost | None:
    """What it costs to cover one lack with the runs that give most. Each has its rank, and how many Nodes it serves."""
    left, count, last = lack.amount, 0.0, 0
    for rank, held, serves in sorted(runs, key=lambda x: (-min(x[1][lack.resource], lack.amount) * x[2], x[0])):
        left, count, last = left - held[lack.resource], count + 1 / serves, max(last, rank)
        if left <= TOLERANCE:
            return count, last
    return None
