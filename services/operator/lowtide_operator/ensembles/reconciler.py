"""Submits each Ensemble resource as its namespace's team, follows it, and cancels it when the resource is deleted."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from lowtide.api.ensembles import EnsembleRecord
from lowtide.client import AsyncClient
from lowtide.client.reading import read
from lowtide.clock import Clock
from lowtide.errors import Conflict, Forbidden, NotFound, Refusal, Unavailable
from lowtide_operator.client import KubeClient
from lowtide_operator.conditions import Condition
from lowtide_operator.ensembles.resource import ENDED, FINALIZER, Ensemble, status_of
from lowtide_operator.failures import FailureLog
from lowtide_operator.kinds import ENSEMBLE
from lowtide_operator.teams import Team, team_of

AT_ONCE = 8
_REASONS = {Refusal: "Refused", Conflict: "Refused", Forbidden: "NoTeam", NotFound: "Lost"}


class EnsembleReconciler:
    def __init__(self, kube: KubeClient, hub: AsyncClient, clock: Clock) -> None:
        self._kube, self._hub, self._clock = kube, hub, clock
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._failures = FailureLog()

    async def reconcile(self) -> None:
        found = []
        for manifest in await self._kube.list_if_installed(ENSEMBLE) or ():
            with self._failures.contained("Ensemble {namespace}/{name}, as read".format_map(manifest["metadata"])):
                found.append(Ensemble.model_validate(manifest))
        neighbours: dict[str, dict[str, Ensemble]] = {}
        for each in found:
            neighbours.setdefault(each.namespace, {})[each.name] = each
        await asyncio.gather(*(self._reconcile_one(each, neighbours[each.namespace]) for each in found))

    async def _reconcile_one(self, ensemble: Ensemble, neighbours: Mapping[str, Ensemble]) -> None:
        """Sync one Ensemble with the hub. It has a finalizer only while the hub may hold nodes for it."""
        metadata, is_held = ensemble.metadata, FINALIZER in ensemble.metadata.finalizers
        with self._failures.contained(f"Ensemble {ensemble.namespace}/{ensemble.name}"):
            async with self._turns:
                if metadata.deletion_timestamp or ensemble.has_ended:
                    if is_held:
                        await self._cancel(ensemble)
                        await self._set_finalizers(
                            ensemble, [each for each in metadata.finalizers if each != FINALIZER]
                        )
                    return
                if not is_held:
                    await self._set_finalizers(ensemble, [*metadata.finalizers, FINALIZER])
                status = status_of(ensemble, *await self._sync(ensemble, neighbours), self._clock())
                await self._kube.set_status(ENSEMBLE, metadata, status, ensemble.status)

    async def _sync(
        self, ensemble: Ensemble, neighbours: Mapping[str, Ensemble]
    ) -> tuple[EnsembleRecord | None, Condition]:
        record = None
        try:
            team = await team_of(ensemble.namespace, self._kube, self._hub)
            try:
                record = await team.hub.ensemble(ensemble.hub_name)
            except NotFound:
                if "name" in ensemble.status:  # submitting it again would run its tasks twice
                    raise
                if ensemble.spec.get("paused"):
                    return None, Condition("Synced", True, "Paused", "It will be submitted once it is not paused.")
                record = read(EnsembleRecord, await team.hub.post("ensembles", body=ensemble.body(neighbours)))
            record = await self._follow_spec(ensemble, record, team)
        except (Refusal, Conflict, Forbidden, NotFound, Unavailable, PermissionError) as error:
            return record, Condition("Synced", False, _REASONS.get(type(error), "HubUnreachable"), str(error))
        if edited := ensemble.edited_jobs(record):
            fix = "Only its count can change once it is submitted. Add a group with a new name."
            return record, Condition("Synced", False, "Refused", f"The hub keeps {edited[0]!r} as it was. {fix}")
        return record, Condition("Synced", True, "Synced", "The hub has it as its spec says.")

    async def _follow_spec(self, ensemble: Ensemble, record: EnsembleRecord, team: Team) -> EnsembleRecord:
        name, phase = ensemble.hub_name, record.status.phase
        # Only a change to its spec resumes it, since the hub also pauses an ensemble whose algorithm has failed.
        is_new_spec = not any(
            (each["type"], each.get("observedGeneration")) == ("Synced", ensemble.metadata.generation)
            and (each["status"] == "True" or each.get("reason") == "Refused")
            for each in ensemble.status.get("conditions", ())
        )
        if phase == "Running" and ensemble.spec.get("paused"):
            record = await team.hub.pause_ensemble(name)
        elif phase == "Paused" and is_new_spec and not ensemble.spec.get("paused"):
            record = await team.hub.resume_ensemble(name)
        if phase not in ENDED and (jobs := ensemble.more_jobs(record)):
            record = await team.hub.add_to_ensemble(name, jobs)
        return record

    async def _cancel(self, ensemble: Ensemble) -> None:
        """Cancel it with the operator's own token, since a namespace's Secrets are deleted before its Ensembles."""
        if not ensemble.has_ended:
            with suppress(NotFound, Conflict):
                await self._hub.request("DELETE", "ensembles", ensemble.hub_name, team=ensemble.status.get("team"))

    async def _set_finalizers(self, ensemble: Ensemble, finalizers: list[str]) -> None:
        await self._kube.patch(ENSEMBLE, ensemble.metadata, {"metadata": {"finalizers": finalizers}})
