"""A cluster as the hub keeps it: what its spec and its dispatcher's survey together say of its room."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from pydantic import Field

from lowtide.api.cluster_spec import WITH_LOGIN, ClusterSpec, Pool
from lowtide.api.clusters import GpuTypeRecord, Status
from lowtide.api.names import DEFAULT_GROUP
from lowtide.figures import stamp
from lowtide.kueue import QueueState, without_queues
from lowtide.maintenance import window_within
from lowtide.messages.runs import Access, Survey
from lowtide.pods import GpuSelector, Placement, is_whole_nvidia, without_others
from lowtide.prices import Prices
from lowtide.resources import GPU_TYPE, Resources, shortfall
from lowtide.sites import Site
from lowtide.values import Instant, Value
from lowtide_hub.clusters.closures import Closures
from lowtide_hub.clusters.gpus import GpuCounts, counts_in, typical_watts, usable_gpus, with_pools

ABANDONED_AFTER = timedelta(seconds=60)


class Cluster(Value):
    spec: ClusterSpec
    survey: Survey | None = None
    surveyed_at: Instant | None = None
    seen_gpu_types: tuple[str, ...] = ()
    """Those that earlier surveys found, so that a type is still known while its Nodes are away."""
    dispatcher: str | None = None
    """The one dispatcher that gets this cluster's orders."""
    dispatcher_seen_at: Instant | None = None
    queues: dict[str, QueueState] = {}
    """Its ClusterQueues in Kueue in which Workloads have been held, as its operator reports them."""
    closures: Closures = Closures()
    groups: frozenset[str] = Field(frozenset({DEFAULT_GROUP}), exclude=True)
    """The scaling groups that hold it. The groups store this, and it is filled in on loading."""
    reserved: Resources = Field(Resources(), exclude=True)
    """The nodes of ensembles' members, busy or idle. Also filled in on loading."""
    tolerated: Resources = Field(Resources(), exclude=True)
    """The part of its tainted Nodes that jobs at hand can use. See `with_tolerated`."""

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Without the cached properties, which the update may make untrue."""
        copy = super().model_copy(update=update, deep=deep)
        for name in copy.__dict__.keys() - Cluster.model_fields.keys():
            del copy.__dict__[name]
        return copy

    def in_place_of(self, stored: "Cluster", now: datetime) -> Self:
        """With the stored one's past closures, and those that its new spec begins or ends."""
        return self.model_copy(update={"closures": stored.closures.after_change(stored.spec, self.spec, now)})

    def as_stored(self) -> str:
        return self.model_dump_json(context=WITH_LOGIN)

    @cached_property
    def name(self) -> str:
        return self.spec.name

    @property
    def uid(self) -> str | None:
        return self.survey.uid if self.survey else None

    @cached_property
    def site(self) -> Site:
        spec = self.spec
        return Site(
            cluster=spec.name,
            zone=spec.geolocation or spec.name,
            carbon_intensity=spec.carbon_intensity,
            watt_cpu=spec.watt_cpu,
            watt_gpu=spec.watt_gpu,
            pue=spec.pue,
            assumed=spec.assumed,
            prices=spec.prices,
            has_meters=bool(spec.prometheus_url),
        )

    @property
    def surveyed_gpu_types(self) -> tuple[str, ...]:
        """Those that its Nodes have, or have had."""
        if not (survey := self.survey):
            return self.seen_gpu_types
        nodes = (*survey.node_shapes, survey.tainted_capacity, survey.capacity or Resources())
        found = (name for each in nodes if each.gpu for name in each.gpu_types)
        return tuple(sorted({*self.seen_gpu_types, *filter(None, survey.gpu_selectors), *found}))

    @cached_property
    def labelled_types(self) -> set[str]:
        """The types of GPU that its Nodes' or its pools' labels name."""
        return {*self.surveyed_gpu_types, *filter(None, (pool.gpu_type for pool in self.spec.pools))}

    @cached_property
    def gpu_types(self) -> tuple[str, ...]:
        """Those that it declares, and those that its `gpu_total` turns out to be of."""
        return tuple(
            sorted(self.labelled_types.union(self.spec.gpus) if self.spec.resources.gpu_total else self.spec.gpus)
        )

    @property
    def gpu_selectors(self) -> tuple[GpuSelector, ...]:
        """Of all its GPU Nodes and pools."""
        surveyed = (each for of_type in self.survey.gpu_selectors.values() for each in of_type) if self.survey else ()
        return *surveyed, *(GpuSelector.of_pool(pool.labels) for pool in self.spec.pools if pool.node.gpu)

    @cached_property
    def special_gpus(self) -> set[str | None]:
        """Its types that are parts of a GPU or not NVIDIA's, with None if its GPUs of no type are."""
        offered = [(each.gpu_type, each.resource) for each in self.gpu_selectors]
        labels = {name: self.label_for(name) for name in (*self.gpu_types, None)}
        return {
            name
            for name, label in labels.items()
            if not is_whole_nvidia(name, [resource for gpu_type, resource in offered if gpu_type == label])
        }

    def label_for(self, gpu_type: str | None) -> str | None:
        """The type by which to find its Nodes. One that only `gpus` names lies on the Nodes that have no label."""
        return gpu_type if gpu_type in self.labelled_types or not self.gpu_selectors else None

    def type_in(self, pool: Pool) -> str | None:
        """The type by which its Nodes will be labelled. Some get their labels only once they are up."""
        if pool.gpu_type or self.spec.resources.gpu_total:
            return pool.gpu_type
        unpooled = self.spec.gpus.keys() - {each.gpu_type for each in self.spec.pools}
        return unpooled.pop() if len(unpooled) == 1 and unpooled <= self.labelled_types else None

    def most_of(self, gpu_type: str | None) -> float:
        """How many GPUs of that type it is declared to have at most."""
        return stated.count if (stated := self.spec.gpus.get(gpu_type or "")) else self.spec.resources.gpu_total

    def describe_gpus(self) -> str:
        """As in `2 a100 GPUs and up to 4 t4 GPUs`."""
        counts = [f"{each.count:g} {name} GPUs" for name, each in self.spec.gpus.items()]
        if total := self.spec.resources.gpu_total:
            found = " or ".join(name for name in self.gpu_types if name not in self.spec.gpus)
            counts.append(f"up to {total:g} {found} GPUs" if found else f"{total:g} GPUs of no named type")
        return " and ".join(counts) or "no GPUs"

    @cached_property
    def gpu_sites(self) -> dict[str, Site]:
        """The site as each named type of its GPUs makes it."""
        return {name: self.site_for(name) for name in self.gpu_types}

    def site_for(self, gpu_type: str | None) -> Site:
        """Typical watts count as assumed, since the forms of one model differ by more than most savings."""
        site = self.site
        if not gpu_type:
            return site
        stated, price = (each.watts, each.price_hour) if (each := self.spec.gpus.get(gpu_type)) else (None, None)
        if price is not None and not (prices := site.prices or Prices()).electricity:
            site = site.model_copy(update={"prices": prices.model_copy(update={"gpu_hour": price})})
        return site.with_gpus(gpu_type, stated or typical_watts(gpu_type) or site.watt_gpu, is_assumed=not stated)

    @property
    def access(self) -> Access:
        spec = self.spec
        context = spec.kubeconfig_context or spec.name
        return Access(cluster=spec.name, executor=spec.executor, context=context, namespace=spec.namespace)

    @cached_property
    def declared(self) -> Resources:
        """What governs admission."""
        totals = self.spec.resources
        unnamed = Resources(cpu=totals.cpu_total, mem_gb=totals.mem_total_gb, gpu=totals.gpu_total)
        named = (Resources(gpu=each.count).with_gpu_type(name) for name, each in self.spec.gpus.items())
        return Resources.total((unnamed, *named)) if self.spec.gpus else unnamed

    @cached_property
    def capacity(self) -> Resources:
        """What is planned with. Nodes and ensembles can only lower it."""
        found = self.survey and self.survey.capacity
        could_be = found and found + self.tolerated + Resources.total(pool.total for pool in self.spec.pools)
        room = self._with_usable_gpus(self.declared.capped_at(could_be) if could_be else self.declared)
        if could_be and not self.spec.pools:  # a pool does not say what other resources it adds
            room += could_be - without_others(could_be)
        return Resources.total((room - self.reserved, *(each.as_room(name) for name, each in self.queues.items())))

    @cached_property
    def most_room(self) -> Resources:
        """What ensembles may grow into: all that it declares, but of each type of GPU only what it is known to have."""
        return self._with_usable_gpus(self.declared)

    def _with_usable_gpus(self, room: Resources) -> Resources:
        """The same room, with as many GPUs of each type as its Nodes and pools can give. Without types, as it is."""
        spec = self.spec
        if not self.gpu_types:
            return room
        gpu_total = spec.resources.gpu_total
        pools = Resources.total(Resources(gpu=each.total.gpu).with_gpu_type(self.type_in(each)) for each in spec.pools)
        if found := self.survey and self.survey.capacity:
            nodes, tolerated = counts_in(found), counts_in(self.tolerated)
            nodes = {name: nodes.get(name, 0) + tolerated.get(name, 0) for name in nodes | tolerated}
            offered, labelled = with_pools(nodes, counts_in(pools), spec.gpus, gpu_total), self.labelled_types
        elif pools.gpu:
            offered, labelled = counts_in(pools), self.labelled_types
        else:
            offered, labelled = self._gpus_on_trust, set(self.gpu_types)
        others = {name: amount for name, amount in room if not name.startswith(GPU_TYPE)}
        return Resources.of(others | usable_gpus(offered, spec.gpus, gpu_total, labelled))

    @property
    def _gpus_on_trust(self) -> GpuCounts:
        """What it is taken to offer while no Node is known."""
        counts: GpuCounts = {name: self.most_of(name) for name in self.gpu_types}
        return counts | ({None: self.most_of(None)} if counts.keys() <= self.spec.gpus.keys() else {})

    def gpu_records(self, free: Resources) -> dict[str, GpuTypeRecord]:
        return {
            name: GpuTypeRecord(
                count=self.most_room[GPU_TYPE + name],
                available=min(free.gpu, free[GPU_TYPE + name]),
                watts=site.watt_gpu,
                watts_assumed="watt_gpu" in site.assumed,
                price_hour=self.spec.gpus[name].price_hour if name in self.spec.gpus else None,
            )
            for name, site in self.gpu_sites.items()
        }

    @property
    def gpu_warnings(self) -> list[str]:
        """About declared types that its labelled Nodes do not have, as when a name is misspelt."""
        labelled, shapes = self.labelled_types, self.survey.node_shapes if self.survey else ()
        if not labelled or not shapes or any(shape[GPU_TYPE] for shape in shapes):
            return []
        theirs = " and ".join(sorted(labelled))
        return [
            f"gpus names {name}, but its Nodes have only {theirs}" for name in self.spec.gpus if name not in labelled
        ]

    def counted_part(self, demand: Resources) -> Resources:
        """Other resources than CPUs, memory and GPUs count only where its present Nodes are all that it has.

        A ClusterQueue's quota rules no cluster out, since Kueue may let a Workload borrow.
        """
        is_whole = self.survey and self.survey.capacity and not self.spec.pools
        return without_queues(demand) if is_whole else without_others(demand)

    def pools_for(self, pod: Placement) -> list[Pool]:
        return [pool for pool in self.spec.pools if not pod.misfit(pool.kind)]

    def why_no_pool(self, pod: Placement, total: Resources, pods: int) -> str:
        """Why its pools cannot grow to hold all of a job's Pods at once."""
        if why := pod.why_none_fits([pool.kind for pool in self.spec.pools]):
            return why
        pools = self.pools_for(pod)
        if not without_others(total).fits(room := Resources.total(pool.total for pool in pools)):
            return f"it {shortfall(without_others(total), {'the most of the pools that fit it': room})}"
        if (size := without_others(pod.size)) == Resources():
            return ""
        most = sum(size.copies_in(pool.node.resources) * pool.max_nodes for pool in pools)
        return "" if pods <= most else f"it needs {pods} Pods at once, and the pools that fit it hold {most}"

    def why_never(self, pod: Placement, total: Resources, pods: int) -> str:
        """For admission. A Node that is there now, and is large enough, gives a job the benefit of the doubt."""
        if not self.spec.pools or (self.survey and any(pod.size.fits(shape) for shape in self.survey.node_shapes)):
            return ""
        return self.why_no_pool(pod, total, pods)

    def startup(self, pod: Placement) -> timedelta:
        return timedelta(minutes=max((pool.startup_minutes for pool in self.pools_for(pod)), default=0))

    def trouble(self, now: datetime) -> str:
        """Why no run can start here, or nothing."""
        if self.dispatcher_seen_at and now - self.dispatcher_seen_at > ABANDONED_AFTER:
            return f"no dispatcher has served it since {stamp(self.dispatcher_seen_at)}"
        return "; ".join(self.survey.problems) if self.survey else ""

    def why_closed(self, now: datetime) -> str:
        return "it is cordoned" if self.spec.cordoned else self.trouble(now)

    def why_not_for(self, length: timedelta, start: datetime) -> str:
        """The maintenance that a run of that length would meet, or nothing."""
        window = self.spec.maintenance and window_within(self.spec.maintenance, start, start + length)
        return f"it would run into the {window} on {self.name}" if window else ""

    def status(self, now: datetime) -> Status:
        if self.trouble(now):
            return "unreachable"
        return "ready" if self.survey else "unknown"
