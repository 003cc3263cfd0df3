"""The hub's routes for adopted Jobs."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from prometheus_client import Counter

from lowtide.errors import Conflict, Forbidden, NotFound, Refusal
from lowtide.kube.kinds import Manifest
from lowtide_operator.adoption.jobs import AnnotatedJob, JobReport
from lowtide_operator.adoption.records import HubRecord, Quote, submission
from lowtide_operator.client import KubeClient
from lowtide_operator.kinds import TEAM_KEY, TEAM_SECRET
from lowtide_operator.rest import Rest
from lowtide_operator.settings import OperatorSettings
from lowtide_operator.teams import team_of


@dataclass(frozen=True)
class ClusterNames:
    """What the hub calls this cluster. It may have been added more than once, as for two namespaces."""

    names: Sequence[str]
    cordoned: Collection[str]
    fleet: Collection[str] = ()
    """All the hub's Kubernetes clusters."""

    @property
    def name(self) -> str | None:
        """The one under which new Jobs are recorded."""
        return next(iter(self.names), None)

    def is_cordoned_for(self, record: HubRecord) -> bool:
        return (record.cluster if record.cluster in self.names else self.name) in self.cordoned


class HubAdoptions:
    def __init__(self, rest: Rest, token: str, kube: KubeClient, settings: OperatorSettings, calls: Counter) -> None:
        self._calls = calls
        self._rest, self._token, self._kube = rest, token, kube
        self._given_name = settings.cluster_name

    async def cluster_names(self) -> ClusterNames:
        """Find this cluster among the hub's by its UID. Only a name that was set can stand in for that."""
        uid, clusters = await self._kube.cluster_uid(), (await self.call("GET", "clusters"))["clusters"]
        known = [each for each in clusters if each["executor"] == "kubernetes"]
        if self._given_name:
            found = [each for each in known if each["name"] == self._given_name and each.get("uid") in (None, uid)]
        else:
            found = [each for each in known if each.get("uid") == uid]
        found.sort(key=lambda each: ((each["kubeconfig_context"] or each["name"]) != self._kube.context, each["name"]))
        cordoned = {each["name"] for each in found if each["cordoned"]}
        return ClusterNames([each["name"] for each in found], cordoned, {each["name"] for each in known})

    async def open_records(self, clusters: Sequence[str]) -> dict[str, HubRecord]:
        answers = [await self.call("GET", f"clusters/{name}/adopted") for name in clusters]
        return {each["job_id"]: HubRecord.model_validate(each) for answer in answers for each in answer["appwrappers"]}

    async def find(self, job: AnnotatedJob) -> HubRecord | None:
        found = await self.find_by_uid(job.id, job.metadata.uid)
        return HubRecord.model_validate(found) if found else None

    async def find_by_uid(self, job_id: str, uid: str) -> Manifest | None:
        """Find a record, and check its uid, since any team may give a job of its own the same id."""
        with suppress(Conflict):
            if (found := await self._find(job_id)) is None or _is_of(uid, found):
                return found
        for team in (await self.call("GET", "teams"))["teams"]:
            if (found := await self._find(job_id, team=team["name"])) and _is_of(uid, found):
                return found
        return None

    async def submit(self, job: AnnotatedJob, cluster: str) -> HubRecord:
        answer = await self.submit_or_count(partial(submission, job, cluster), self.team_field(job.namespace))
        return HubRecord.model_validate(answer)

    async def submit_or_count(self, body: Callable[[Exception | None], Manifest], team: Awaitable[Manifest]) -> Any:
        """Submit a body. What is refused runs all the same, so the hub is then asked only to count it."""
        owner: Manifest = {}
        try:
            owner = await team
            return await self.call("POST", "appwrappers", body(None) | owner)
        except (Refusal, Forbidden) as refusal:
            return await self.call("POST", "appwrappers", body(refusal) | owner)

    async def quote(self, job: AnnotatedJob, cluster: str) -> Quote:
        body = submission(job, cluster) | await self.team_field(job.namespace)
        return Quote.model_validate(await self.call("POST", "quote", body))

    async def report(self, record: HubRecord, seen: JobReport) -> HubRecord:
        """Tell the hub of a sighting, if it is news."""
        if not record.lacks(seen):
            return record
        path = f"appwrappers/{record.job_id}/sighting"
        return HubRecord.model_validate(await self.call("PUT", path, seen.model_dump(mode="json"), team=record.team))

    async def _find(self, job_id: str, **whose: str) -> Manifest | None:
        with suppress(NotFound):
            found: Manifest = await self.call("GET", f"appwrappers/{job_id}", None, **whose)
            return found
        return None

    async def team_field(self, namespace: str) -> Manifest:
        """The field that names its namespace's team. With none, the Job counts against no quota."""
        if not await self._kube.secret(namespace, TEAM_SECRET, TEAM_KEY):
            return {}
        return {"team": (await team_of(namespace, self._kube, self._rest)).name}

    async def call(self, method: str, path: str, body: object = None, **query: str) -> Any:
        self._calls.labels(method).inc()
        return await self._rest.call(self._token, method, f"/hub/{path}", body, **query)


def _is_of(uid: str, record: Manifest) -> bool:
    return bool((record["spec"].get("in_place") or {}).get("uid") == uid)
