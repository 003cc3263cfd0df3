"""One pass over all routed services: read the cluster, ask the engine, write what differs, and remove the rest."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lowtide.clock import Clock
from lowtide.errors import Conflict, Unavailable
from lowtide.kube.kinds import DEPLOYMENT, POD, SERVICE, Kind, Manifest
from lowtide_operator import kinds
from lowtide_operator.client import KubeClient
from lowtide_operator.failures import FailureLog
from lowtide_operator.settings import OperatorSettings
from lowtide_operator.traffic.discovery import ENABLED, PRECISION, Routed, discover
from lowtide_operator.traffic.engine import EngineClient, Owned
from lowtide_operator.traffic.mesh import CONSUMER_PODS, choose_routing
from lowtide_operator.traffic.naming import name_of
from lowtide_operator.traffic.objects import Platform, objects_for
from lowtide_operator.traffic.resources import Deployment, Service, TrafficSchedule
from lowtide_operator.traffic.routing import MESH
from lowtide_operator.traffic.status import ServiceState, status_of
from lowtide_operator.traffic.workloads import Image

Existing = dict[tuple[Kind, str, str], Manifest]
"""By kind, namespace and name."""

AT_ONCE = 16
_KINDS = {kind.name: kind for kind in kinds.MANAGED}


class TrafficReconciler:
    def __init__(self, kube: KubeClient, engine: EngineClient, settings: OperatorSettings, clock: Clock) -> None:
        self._kube, self._engine, self._settings, self._clock = kube, engine, settings, clock
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._failures = FailureLog()

    async def reconcile(self) -> None:
        # Ours are read first. Whatever is among them was then made for something that the later lists still show.
        lists = await asyncio.gather(*(self._kube.list_if_installed(k, kinds.OUR_SELECTOR) for k in kinds.MANAGED))
        ours = dict(zip(kinds.MANAGED, lists, strict=True))
        schedules = _by_namespace(await self._kube.list_if_installed(kinds.TRAFFIC_SCHEDULE))
        services = _by_namespace(await self._kube.list(SERVICE, f"{ENABLED}=true"))
        deployments = _by_namespace(await self._kube.list(DEPLOYMENT, PRECISION))
        existing = {
            (k, o["metadata"]["namespace"], o["metadata"]["name"]): o for k, found in ours.items() for o in found or ()
        }
        platform = self._platform({kind for kind, found in ours.items() if found is not None})
        consumers = _by_namespace(await self._kube.list(POD, CONSUMER_PODS) if platform.has_istio else None)
        owned, keys, spared = await self._engine.owned(await self._kube.cluster_uid()), set[str](), set[str]()

        async def reconcile_namespace(namespace: str) -> None:
            """Reconcile a namespace. If something cannot be read, what is wanted is unknown, so nothing is removed."""
            with self._failures.contained(namespace, on_failure=lambda: spared.add(namespace)):
                here = [TrafficSchedule.model_validate(each) for each in schedules[namespace]]
                found = discover(
                    here,
                    [Service.model_validate(each) for each in services[namespace]],
                    [Deployment.model_validate(each) for each in deployments[namespace]],
                )
                wanted = [each for routed in found.values() for each in routed if each.flavours]
                keys.update(key for each in wanted for key in (each.key, each.set_apart(owned.cluster_uid).key))
                await asyncio.gather(*(reconcile_schedule(each, found[each.name]) for each in here))

        async def reconcile_schedule(schedule: TrafficSchedule, routed: Sequence[Routed]) -> None:
            name = f"{schedule.namespace}/{schedule.name}"
            with self._failures.contained(name, on_failure=lambda: spared.add(schedule.namespace)):
                routed = [_with_routing(each, existing, consumers[schedule.namespace], platform) for each in routed]
                await self._reconcile_one(schedule, routed, existing, platform, owned)

        await asyncio.gather(*map(reconcile_namespace, schedules))
        await self._remove({place: each for place, each in existing.items() if place[1] not in spared})
        await self._engine.retire([key for key in owned.keys if key not in keys and key.split("/")[0] not in spared])

    async def _remove(self, unwanted: Existing) -> None:
        for (kind, namespace, name), each in unwanted.items():
            with self._failures.contained(f"{kind.name} {namespace}/{name}"):
                await self._kube.delete_if_ours(kind, each)

    async def _reconcile_one(
        self, schedule: TrafficSchedule, routed: Sequence[Routed], existing: Existing, platform: Platform, owned: Owned
    ) -> None:
        """Apply a schedule's objects and status, and take those objects out of `existing`."""
        async with self._turns:
            named = (_as_its_router_has_it(each, existing, owned.cluster_uid) for each in routed)
            answers = await asyncio.gather(*(self._engine.follow(each, owned) for each in named))
            now, failures = self._clock(), []
            states = [ServiceState.of(each, answer, now) for each, answer in answers]
            secret = await self._kube.secret(schedule.namespace, kinds.BROKER_SECRET, kinds.BROKER_KEY)
            wanted = [
                each for s in states for each in objects_for(s.routed, s.ceilings, platform, secret, _scheduled(s))
            ]
            live = [existing.pop((_KINDS[w["kind"]], schedule.namespace, w["metadata"]["name"]), None) for w in wanted]
            for each, found in zip(wanted, live, strict=True):
                try:
                    await self._kube.apply(_KINDS[each["kind"]], each, found)
                except (Unavailable, Conflict) as error:
                    failures.append(f"{each['kind']} {each['metadata']['name']}: {error}.")
            status = status_of(schedule, states, platform, now, has_broker_secret=bool(secret), failures=failures)
            if schedule.status and "conditions" not in schedule.status:
                # k8s-carbonrouter wrote it. An apply removes only our own fields, so the others would go stale.
                await self._kube.patch_status(kinds.TRAFFIC_SCHEDULE, schedule.metadata, dict.fromkeys(schedule.status))
            await self._kube.set_status(kinds.TRAFFIC_SCHEDULE, schedule.metadata, status, schedule.status)

    def _platform(self, served: set[Kind]) -> Platform:
        settings, prometheus_url = self._settings, self._settings.scaler_prometheus_url
        return Platform(
            image=Image(settings.image, settings.image_pull_policy, settings.image_pull_secrets),
            has_istio={kinds.DESTINATION_RULE, kinds.VIRTUAL_SERVICE} <= served,
            has_keda={kinds.SCALED_OBJECT, kinds.TRIGGER_AUTHENTICATION} <= served,
            has_monitors=kinds.SERVICE_MONITOR in served,
            prometheus_url=None if prometheus_url == "none" else prometheus_url,
            monitor_labels=settings.monitor_labels,
        )


def _with_routing(routed: Routed, existing: Existing, pods: Sequence[Manifest], platform: Platform) -> Routed:
    def ours(kind: Kind, part: str) -> Manifest | None:
        return existing.get((kind, routed.schedule.namespace, name_of(routed, part)))

    has_routes = all(ours(kind, MESH) for kind in (SERVICE, kinds.DESTINATION_RULE, kinds.VIRTUAL_SERVICE))
    consumer = ours(DEPLOYMENT, "consumer")
    routing = choose_routing(routed, consumer, pods, has_istio=platform.has_istio, has_routes=has_routes)
    return replace(routed, routing=routing)


def _scheduled(state: ServiceState) -> list[int]:
    return [each.precision for each in state.reading.flavours] if state.reading else []


def _as_its_router_has_it(routed: Routed, existing: Existing, cluster_uid: str) -> Routed:
    """Keep a service that was set apart so, even while the engine cannot say that it was."""
    apart = routed.set_apart(cluster_uid)
    router = existing.get((DEPLOYMENT, routed.schedule.namespace, name_of(routed, "router")))
    containers = router["spec"]["template"]["spec"]["containers"] if router else ()
    return apart if any(apart.key in each.get("command", ()) for each in containers) else routed


def _by_namespace(manifests: Iterable[Manifest] | None) -> defaultdict[str, list[Manifest]]:
    found = defaultdict[str, list[Manifest]](list)
    for each in manifests or ():
        if not each["metadata"].get("deletionTimestamp"):
            found[each["metadata"]["namespace"]].append(each)
    return found
