"""Writes a Workload's next state and its check, and tells of it on its owner."""

from collections.abc import Awaitable
from contextlib import suppress
from http import HTTPStatus

from lowtide import annotations
from lowtide.clock import Clock
from lowtide.errors import Unavailable
from lowtide.kube.api import Rejected
from lowtide.kube.kinds import Kind, Manifest
from lowtide_operator.adoption.rules import Note
from lowtide_operator.adoption.states import UNDER_WAY
from lowtide_operator.client import KubeClient
from lowtide_operator.kueue import rules
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.names import OUR_CONTROLLER, WORKLOAD
from lowtide_operator.kueue.owners import Owners, metadata_of
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.workloads import Workload

_SHOWN_ON_THE_OWNER = (annotations.RECEIPT, annotations.WOULD_SAVE)


class Outdated(Exception):
    """The Workload has changed since it was read. The cache now has it as it is, for the next pass."""


class WorkloadWriter:
    def __init__(self, kube: KubeClient, cache: WorkloadCache, queues: Queues, owners: Owners, clock: Clock) -> None:
        self._kube, self._cache, self._queues, self._owners, self._clock = kube, cache, queues, owners, clock

    async def write(self, workload: Workload, note: Note | None) -> Workload:
        """Write a note, and return the Workload as it then is."""
        if not note or workload.gone_at or not (patch := rules.patch_for(workload, note, self._clock())):
            return workload
        changed = patch["metadata"]["annotations"]
        if shown := {key: changed[key] for key in _SHOWN_ON_THE_OWNER if changed.get(key)}:
            await self._owners.annotate(workload, shown)  # first, since nothing would repeat it afterwards
        written = await self.sent(workload, self._kube.patch(WORKLOAD, workload.metadata, patch))
        try:
            if written.is_active:  # before the courtesies, since Kueue is waiting for it
                written = await self.answer_check(written)
        finally:
            with suppress(Unavailable):
                if note.reason:
                    await self.tell(written, note.reason, note.message, is_warning=note.is_warning)
                if annotations.JOB_ID in changed and note.state in UNDER_WAY:
                    await self._owners.annotate(written, {annotations.JOB_ID: written.id})
        return written

    async def answer_check(self, workload: Workload) -> Workload:
        ours = self._queues.checks_by(OUR_CONTROLLER, workload)
        if not (checks := rules.checks_for(workload, ours, self._clock())):
            return workload
        request = self._kube.patch_status(WORKLOAD, workload.metadata, {"admissionChecks": checks})
        return await self.sent(workload, request)

    async def tell(self, workload: Workload, reason: str, message: str, *, is_warning: bool = False) -> None:
        """Record an Event on its owner, or on itself if it has none."""
        kind, about = WORKLOAD, workload.metadata
        if owner := workload.owner:
            kind, about = Kind(owner.kind, owner.api_version, ""), metadata_of(owner, workload)
        await self._kube.record_event(kind, about, reason, message, self._clock(), is_warning=is_warning)

    async def sent(self, workload: Workload, request: Awaitable[Manifest]) -> Workload:
        """The Workload as a write to it leaves it."""
        try:
            return self._cache.see(await request)
        except Rejected as error:
            if error.status not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                raise
        live = await self._kube.get(WORKLOAD, workload.namespace, workload.metadata.name)
        if live and live["metadata"]["uid"] == workload.uid:
            self._cache.see(live)
        raise Outdated
