"""The hub's routes for adopted Jobs."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from prometheus_client import Counter

from lowtide.api.jobs import JobRecord
from lowtide.api.quotes import Quote
from lowtide.client import AsyncClient
from lowtide.client.reading import read
from lowtide.errors import Conflict, Forbidden, NotFound, Refusal
from lowtide.kube.kinds import Manifest
from lowtide_operator.adoption.jobs import AnnotatedJob, JobReport
from lowtide_operator.adoption.records import HubRecord, submission
from lowtide_operator.client import KubeClient
from lowtide_operator.kinds import TEAM_KEY, TEAM_SECRET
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
    def __init__(self, hub: AsyncClient, kube: KubeClient, settings: OperatorSettings, calls: Counter) -> None:
        self._hub, self._kube, self._calls = hub, kube, calls
        self._given_name = settings.cluster_name

    def counted(self, method: str) -> AsyncClient:
        """The client, for one call of that method."""
        self._calls.labels(method).inc()
        return self._hub

    async def cluster_names(self) -> ClusterNames:
        """Find this cluster among the hub's by its UID. Only a name that was set can stand in for that."""
        uid = await self._kube.cluster_uid()
        known = [each for each in await self.counted("GET").clusters() if each.executor == "kubernetes"]
        if self._given_name:
            found = [each for each in known if each.name == self._given_name and each.uid in (None, uid)]
        else:
            found = [each for each in known if each.uid == uid]
        found.sort(key=lambda each: ((each.kubeconfig_context or each.name) != self._kube.context, each.name))
        cordoned = {each.name for each in found if each.cordoned}
        return ClusterNames([each.name for each in found], cordoned, {each.name for each in known})

    async def open_records(self, clusters: Sequence[str]) -> dict[str, HubRecord]:
        answers = [await self.counted("GET").get("clusters", name, "adopted") for name in clusters]
        return {each["job_id"]: _kept(each) for answer in answers for each in answer["appwrappers"]}

    async def find(self, job: AnnotatedJob) -> HubRecord | None:
        return await self.find_by_uid(job.id, job.metadata.uid)

    async def find_by_uid(self, job_id: str, uid: str) -> HubRecord | None:
        """Find a record, and check its uid, since any team may give a job of its own the same id."""
        with suppress(Conflict):
            if (found := await self._find(job_id)) is None or _is_of(uid, found):
                return HubRecord.of(found) if found else None
        for team in await self.counted("GET").teams():
            if (found := await self._find(job_id, team.name)) and _is_of(uid, found):
                return HubRecord.of(found)
        return None

    async def submit(self, job: AnnotatedJob, cluster: str) -> HubRecord:
        return await self.submit_or_count(partial(submission, job, cluster), self.team_field(job.namespace))

    async def submit_or_count(
        self, body: Callable[[Exception | None], Manifest], team: Awaitable[Manifest]
    ) -> HubRecord:
        """Submit a body, once. What is refused runs all the same, so the hub is then asked only to count it."""
        owner: Manifest = {}
        try:
            owner = await team
            return _kept(await self.counted("POST").post("appwrappers", body=body(None) | owner))
        except (Refusal, Forbidden) as refusal:
            return _kept(await self.counted("POST").post("appwrappers", body=body(refusal) | owner))

    async def quote(self, job: AnnotatedJob, cluster: str) -> Quote:
        body = submission(job, cluster) | await self.team_field(job.namespace)
        return await self.counted("POST").quote(**body)

    async def report(self, record: HubRecord, seen: JobReport) -> HubRecord:
        """Tell the hub of a sighting, if it is news."""
        if not record.lacks(seen):
            return record
        return await self.sight(record.job_id, seen.model_dump(mode="json"), record.team)

    async def sight(self, job_id: str, seen: Manifest, team: str | None = None) -> HubRecord:
        answer = await self.counted("PUT").request("PUT", "appwrappers", job_id, "sighting", body=seen, team=team)
        return _kept(answer.json())

    async def _find(self, job_id: str, team: str | None = None) -> JobRecord | None:
        with suppress(NotFound):
            return read(JobRecord, await self.counted("GET").get("appwrappers", job_id, team=team))
        return None

    async def team_field(self, namespace: str) -> Manifest:
        """The field that names its namespace's team. With none, the Job counts against no quota."""
        if not await self._kube.secret(namespace, TEAM_SECRET, TEAM_KEY):
            return {}
        return {"team": (await team_of(namespace, self._kube, self._hub)).name}


def _kept(answer: object) -> HubRecord:
    return HubRecord.of(read(JobRecord, answer))


def _is_of(uid: str, record: JobRecord) -> bool:
    return bool(record.spec.in_place and record.spec.in_place.uid == uid)
