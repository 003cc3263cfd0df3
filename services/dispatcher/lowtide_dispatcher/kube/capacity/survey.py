"""Whether runs can start on a Kubernetes cluster, and how much room it has."""

import asyncio
import time
from contextlib import suppress
from http import HTTPStatus

import structlog

from lowtide.errors import Unavailable
from lowtide.kube.api import Api, Rejected
from lowtide.kube.informer import Informer
from lowtide.kube.kinds import NODE, POD, RESOURCE_SLICE
from lowtide.messages.runs import NodeRooms, ReadNodeRooms, Survey
from lowtide.pods import NodeKind
from lowtide_dispatcher.kube.capacity.additions import admitted
from lowtide_dispatcher.kube.capacity.node_rooms import node_rooms
from lowtide_dispatcher.kube.capacity.permissions import namespace_problems, review_access
from lowtide_dispatcher.kube.capacity.room import measure, ready_kinds
from lowtide_dispatcher.kube.naming import CLUSTER, label_value
from lowtide_dispatcher.kube.objects import Node, Pod, ResourceSlice

log = structlog.get_logger()

ANSWER_SECONDS = 3.8
PROBE_SECONDS = 10.0
REVIEW_SECONDS = 60.0
AGAIN_SECONDS = 2.0
_ON_A_NODE = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"


class KubernetesSurvey:
    def __init__(self, api: Api, cluster: str, namespace: str) -> None:
        self._api = api
        self._namespace = namespace
        self._nodes = Informer(api, NODE, Node.model_validate, on_change=self._note_change)
        self._slices = Informer(api, RESOURCE_SLICE, ResourceSlice.model_validate, on_change=self._note_change)
        self._pods = Informer(
            api,
            POD,
            Pod.model_validate,
            labels=f"{CLUSTER}!={label_value(cluster)}",  # the hub counts ours itself
            fields=_ON_A_NODE,
            on_change=self._note_change,
        )
        ours = f"{CLUSTER}={label_value(cluster)}"
        self._own_pods = Informer(api, POD, Pod.model_validate, labels=ours, fields=_ON_A_NODE)
        """Watched only from the first time that a preemption is weighed."""
        self._unreachable: str | None = None
        self._uid: str | None = None
        self._of_namespace: tuple[str, ...] = ()
        self._probed_at = self._probe_at = self._identified_at = 0.0
        self._access: Survey | None = None
        self._reviewing: asyncio.Task[None] | None = None
        self._review_at = 0.0
        self._room = Survey()
        self._room_changed = True

    async def take(self) -> Survey:
        clock = asyncio.get_running_loop().time
        deadline = clock() + ANSWER_SECONDS
        if time.monotonic() >= self._probe_at:
            await self._probe(deadline)
        if self._unreachable:
            return Survey(problems=(self._unreachable,))
        reviewing = self._review_when_due()
        with suppress(TimeoutError, Unavailable):  # only an operator needs it, and that can be told the name instead
            async with asyncio.timeout_at(deadline):
                await self._identify()
        with suppress(TimeoutError, Unavailable):  # the last measure stands, and the probe says what is amiss
            async with asyncio.timeout_at(deadline):
                await self._measure()
        if self._access is None:
            await asyncio.wait([reviewing], timeout=max(0, deadline - clock()))
        access = self._access or Survey(warnings=(f"the permissions of context {self._api.context!r} are unchecked",))
        problems, warnings = self._of_namespace + access.problems, access.warnings + self._room.warnings
        return self._room.model_copy(update={"problems": problems, "warnings": warnings, "uid": self._uid})

    def probe_soon(self) -> None:
        self._probe_at = min(self._probe_at, self._probed_at + AGAIN_SECONDS)

    async def nodes(self) -> list[NodeKind]:
        """Those that take Pods."""
        nodes, slices = await self._nodes.objects(), []
        with suppress(Unavailable):
            slices = await self._slices.objects()
        return await asyncio.to_thread(ready_kinds, nodes, slices)

    async def node_rooms(self, question: ReadNodeRooms) -> NodeRooms:
        pod = (await admitted(self._api, question.namespace or self._namespace, question.placement)).placement
        try:
            nodes, others, ours = (
                await self._nodes.objects(),
                await self._pods.objects(),
                await self._own_pods.objects(),
            )
        except Unavailable:
            return NodeRooms(pod=pod.size)
        slices = []
        with suppress(Unavailable):
            slices = await self._slices.objects()
        question = question.model_copy(update={"placement": pod})
        return await asyncio.to_thread(node_rooms, question, nodes, slices, ours, others)

    async def aclose(self) -> None:
        if self._reviewing:
            self._reviewing.cancel()
            await asyncio.wait([self._reviewing])
        await asyncio.gather(*(each.aclose() for each in (self._nodes, self._pods, self._own_pods, self._slices)))

    def _note_change(self) -> None:
        self._room_changed = True

    async def _probe(self, deadline: float) -> None:
        """Test that the server answers. It takes one request, so that a slow or distant one passes."""
        try:
            async with asyncio.timeout_at(deadline):
                self._of_namespace, self._unreachable = await namespace_problems(self._api, self._namespace), None
        except (TimeoutError, Unavailable) as error:
            self._unreachable = (
                str(error)
                or self._api.why_waiting
                or (
                    f"the API server of context {self._api.context!r} gave no answer in {ANSWER_SECONDS:.0f} s; "
                    "check that it is up, and that the dispatcher's host can reach it"
                )
            )
        is_amiss = self._unreachable or self._of_namespace
        self._probed_at = time.monotonic()
        self._probe_at = self._probed_at + (AGAIN_SECONDS if is_amiss else PROBE_SECONDS)

    async def _identify(self) -> None:
        """Read the cluster's uid once after each probe, since the context may have come to mean another cluster."""
        if self._identified_at != self._probed_at:
            self._identified_at = self._probed_at
            self._uid = await self._api.cluster_uid()

    def _review_when_due(self) -> asyncio.Task[None]:
        """Review permissions in the background, since that is some fifty requests. The last finding stands."""
        if not self._reviewing or (self._reviewing.done() and time.monotonic() >= self._review_at):
            self._reviewing = asyncio.create_task(self._review())
        return self._reviewing

    async def _review(self) -> None:
        pause = AGAIN_SECONDS
        try:
            self._access = await review_access(self._api, self._namespace)
            pause = pause if self._access.problems else REVIEW_SECONDS
        except Unavailable as error:
            log.warning("cannot review permissions", context=self._api.context, error=str(error))
            if isinstance(error, Rejected) and error.status == HTTPStatus.FORBIDDEN:  # anyone who is logged in may ask
                fix = "check its user's credentials, and its right to act `as` another"
                self._access = Survey(problems=(f"context {self._api.context!r} is not logged in: {error}; {fix}",))
        finally:
            self._review_at = time.monotonic() + pause

    async def _measure(self) -> None:
        if not self._room_changed:
            return
        self._room_changed = False  # before reading, so that a change meanwhile is not missed
        try:
            nodes, pods, slices = await self._nodes.objects(), [], []
            with suppress(Unavailable):
                pods = await self._pods.objects()
            with suppress(Unavailable):
                slices = await self._slices.objects()
            self._room = await asyncio.to_thread(measure, nodes, pods, slices)
        except BaseException:
            self._room_changed = True
            raise
