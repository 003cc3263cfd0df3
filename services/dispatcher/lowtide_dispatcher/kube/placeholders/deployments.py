"""Keeps a cluster's placeholder Deployments as the orders list them."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus

import structlog

from lowtide.errors import Unavailable, one_line
from lowtide.kube.api import Api, Rejected
from lowtide.kube.informer import Informer
from lowtide.kube.kinds import DEPLOYMENT, Manifest
from lowtide.messages.runs import Placeholders
from lowtide.pods import KUEUE_QUEUE
from lowtide_dispatcher.kube.naming import ENSEMBLE, HOME, cluster_selector
from lowtide_dispatcher.kube.objects import Deployment
from lowtide_dispatcher.kube.placeholders.manifest import deployment_manifest, emptied, is_current, stamped
from lowtide_dispatcher.kube.placeholders.priority import FIX, ensure_priority

log = structlog.get_logger()

PRIORITY_SECONDS = 5.0
RETRY_SECONDS = 5.0

SecondsLeft = Callable[[], float]


class PlaceholderDeployments:
    def __init__(self, api: Api, cluster: str, home: str, image: str) -> None:
        self._api = api
        self._cluster = cluster
        self._home = home
        self._image = image
        self._ours = f"{cluster_selector(cluster)},{HOME}={home},{ENSEMBLE}"
        self._everywhere = Informer(api, DEPLOYMENT, Deployment.model_validate, labels=self._ours)
        self._namespaces: dict[str, _Namespace] = {}
        self._gives_way = False
        self._check_priority_at = 0.0
        self.warnings: tuple[str, ...] = ()

    async def hold(self, wanted: Sequence[Placeholders], seconds_left: SecondsLeft) -> None:
        if wanted and time.monotonic() >= self._check_priority_at:
            self._gives_way = await ensure_priority(self._api, seconds_left)
            self._check_priority_at = time.monotonic() + PRIORITY_SECONDS
        manifests = self._manifests(wanted)
        in_use = {self._home, *manifests}
        with suppress(Unavailable):
            in_use |= {each.metadata.namespace for each in await self._everywhere.objects()}
        for name in in_use - self._namespaces.keys():
            self._namespaces[name] = _Namespace(self._api, name, self._ours)
        problems = await asyncio.gather(
            *(each.match(manifests.get(name, {}), seconds_left) for name, each in self._namespaces.items())
        )
        if wanted and not self._gives_way:
            problems.append([f"placeholders are kept at 0 until their PriorityClass is there and negative; {FIX}"])
        self._warn(sorted({one_line(problem) for some in problems for problem in some}))
        for name in self._namespaces.keys() - in_use:
            if self._namespaces[name].is_empty:
                await self._namespaces.pop(name).aclose()

    async def aclose(self) -> None:
        await asyncio.gather(self._everywhere.aclose(), *(each.aclose() for each in self._namespaces.values()))

    def _manifests(self, wanted: Sequence[Placeholders]) -> dict[str, dict[str, Manifest]]:
        """The wanted Deployments, by namespace and name."""
        manifests: defaultdict[str, dict[str, Manifest]] = defaultdict(dict)
        for each in wanted:
            manifest = deployment_manifest(self._cluster, self._home, each, self._image)
            safe = manifest if self._gives_way else emptied(manifest)
            manifests[each.namespace or self._home][manifest["metadata"]["name"]] = safe
        return manifests

    def _warn(self, warnings: list[str]) -> None:
        for warning in set(warnings) - set(self.warnings):
            log.warning("placeholders are not as ordered", cluster=self._cluster, reason=warning)
        self.warnings = tuple(warnings)


class _Namespace:
    def __init__(self, api: Api, name: str, ours: str) -> None:
        self._api = api
        self._name = name
        self._informer = Informer(api, DEPLOYMENT, Deployment.model_validate, name, labels=ours)
        self._failures: dict[str, tuple[float, str]] = {}
        """By Deployment: when to try again, and what went wrong."""
        self.is_empty = True

    async def match(self, manifests: dict[str, Manifest], seconds_left: SecondsLeft) -> list[str]:
        """Make its Deployments equal to `manifests`, and return what is amiss."""
        try:
            found = {each.metadata.name: each for each in await self._informer.objects()}
        except Unavailable as error:
            fix = "check that it exists, and that the dispatcher has its Role there"
            return [f"cannot keep placeholders in namespace {self._name!r}: {error}; {fix}"] if manifests else []
        # In Kueue they would hold quota, which it takes back for other work only if the queue is set to preempt.
        queues = {name: each.metadata.labels.get(KUEUE_QUEUE) for name, each in found.items() if name in manifests}
        queued = {name: queue for name, queue in queues.items() if queue}
        manifests = manifests | {name: emptied(manifests[name]) for name in queued}
        names = manifests.keys() | found.keys()
        self.is_empty = not names
        self._failures = {
            name: failure for name, failure in self._failures.items() if name in names and time.monotonic() < failure[0]
        }
        # Deletions come first, to free their quota.
        for name in sorted(names - self._failures.keys(), key=lambda name: (name in manifests, name)):
            try:
                await self._reconcile(name, manifests.get(name), found.get(name), seconds_left)
            except Unavailable as error:
                if not isinstance(error, Rejected) or error.status != HTTPStatus.CONFLICT:  # our copy only lagged
                    self._failures[name] = time.monotonic() + RETRY_SECONDS, str(error)
        reasons = {name: each.complaint for name, each in found.items() if each.complaint}
        reasons |= {name: f"they are kept at 0, to take no quota in Kueue's queue {q}" for name, q in queued.items()}
        reasons |= {name: reason for name, (_, reason) in self._failures.items()}
        return [f"the placeholders {self._name}/{name} are not as ordered: {why}" for name, why in reasons.items()]

    async def aclose(self) -> None:
        await self._informer.aclose()

    async def _reconcile(
        self, name: str, manifest: Manifest | None, seen: Deployment | None, seconds_left: SecondsLeft
    ) -> None:
        found = seen.metadata if seen else None
        if manifest and not found and (hidden := await self._api.get(DEPLOYMENT, self._name, name)):
            found = Deployment.model_validate(hidden).metadata  # just made, or someone took our labels off
        if found and found.deletion_timestamp:
            return
        if manifest and not (found and is_current(manifest, found)):
            method, path = (
                ("PUT", DEPLOYMENT.path(self._name, name)) if found else ("POST", DEPLOYMENT.path(self._name))
            )
            await self._api.send(method, path, stamped(manifest, found), seconds=seconds_left())
        elif found and not manifest:
            await self._api.delete(DEPLOYMENT, found, seconds_left())
