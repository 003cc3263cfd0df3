"""When a Workload really ran: by its Pods where they can be found, whatever owns them, and else by its admissions."""

from datetime import datetime

from lowtide.clock import Clock
from lowtide.kube.evictions import EvictablePod
from lowtide.kube.kinds import POD, Manifest
from lowtide.kube.pod_status import after, when_it_ran
from lowtide.kube.started_pods import started_pods
from lowtide.kueue import Admission
from lowtide.pod_runs import PodRuns, merged_pods
from lowtide.stretches import Stretches, merged
from lowtide_operator.adoption.states import UNDER_WAY
from lowtide_operator.client import KubeClient
from lowtide_operator.kinds import JOB_UID
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.names import POD_OF, POD_SET
from lowtide_operator.kueue.owners import is_a_job
from lowtide_operator.kueue.records import WorkloadReport
from lowtide_operator.kueue.workloads import Workload


class PodTimes:
    """Adds up what Pods show, since they may be deleted before the hub can be told. The hub keeps the sum."""

    def __init__(self, kube: KubeClient, cache: WorkloadCache, clock: Clock) -> None:
        self._kube, self._cache, self._clock = kube, cache, clock
        self._ran: dict[str, Stretches] = {}
        """By the uid of each Workload of which a Pod has been found."""
        self._pods: dict[str, PodRuns] = {}

    def see_pod(self, body: Manifest, _is_deleted: bool = False) -> None:
        workload = self._cache.known_as(_keys_of(body["metadata"]))
        if not workload or workload.state not in UNDER_WAY:
            return
        pod, before, now = EvictablePod.model_validate(body), self._ran.get(workload.uid, ()), self._clock()
        last_known = min(now, pod.metadata.deletion_timestamp or now)
        ran = self._ran[workload.uid] = merged(before, when_it_ran(pod.spec, pod.status, last_known))
        self._pods[workload.uid] = merged_pods(self._pods.get(workload.uid, ()), started_pods([pod], now))
        if len(ran) != len(before) or pod.metadata.deletion_timestamp:
            self._cache.for_hub.add(workload.uid)

    async def look_for(self, workload: Workload, *, has_ended: bool) -> None:
        """List its Pods. A Pod with none of Kueue's labels is looked for only once, at the end, by its owner."""
        if workload.owner and is_a_job(workload.owner):
            selector = f"{JOB_UID}={workload.owner.uid}"
        else:
            selector = "" if has_ended and workload.owner and workload.uid not in self._ran else POD_SET
        for pod in await self._kube.list(POD, selector, workload.namespace):
            if (found := self._cache.known_as(_keys_of(pod["metadata"]))) and found.uid == workload.uid:
                self.see_pod(pod)

    def added_to(self, seen: WorkloadReport, workload: Workload) -> WorkloadReport:
        """The report, with when the Workload ran in each admission. It ends with its last Pod."""
        if not seen.admissions:
            return seen
        last_known = seen.ended_at or self._clock()
        ends = (*(each.at for each in seen.admissions[1:]), last_known)
        timed = tuple(
            self._timed(each, end, workload, is_over=bool(each.evicted_at or seen.outcome))
            for each, end in zip(seen.admissions, ends, strict=True)
        )
        last = timed[-1]
        ended_at = seen.ended_at and after(last.started_at, last.ran[-1][1] if last.ran else seen.ended_at)
        return seen.model_copy(update={"admissions": timed, "ended_at": ended_at})

    def forget_ended(self) -> None:
        followed = (uid for uid in self._ran if (each := self._cache.get(uid)) and each.state in UNDER_WAY)
        self._ran = {uid: self._ran[uid] for uid in followed}
        self._pods = {uid: self._pods[uid] for uid in self._ran}

    def _timed(self, admission: Admission, until: datetime, workload: Workload, *, is_over: bool) -> Admission:
        ran: Stretches = ()
        if admission.cluster:  # its Pods are on a worker
            ran = ((admission.at, after(admission.at, admission.evicted_at or until)),)
        elif workload.uid in self._ran:
            within = ((max(start, admission.at), min(end, until)) for start, end in self._ran[workload.uid])
            is_last = not admission.evicted_at  # a Pod that starts as the next admission does belongs to that one
            ran = tuple(
                (start, after(start, end)) for start, end in within if start < end or (is_last and start == end)
            )
            if not ran:
                return admission
        elif is_a_job(workload.owner) and not is_over:
            return admission  # its Pods are yet to come
        pods = tuple(
            each
            for each in self._pods.get(workload.uid, ())
            if each.start and admission.at <= each.start and (each.start < until or not admission.evicted_at)
        )
        return admission.model_copy(update={"started_at": ran[0][0] if ran else admission.at, "ran": ran, "pods": pods})


def _keys_of(pod: Manifest) -> list[str]:
    """What a Pod's Workload may be known as: by the name that Kueue put on the Pod, or else by an owner."""
    if name := pod.get("annotations", {}).get(POD_OF):
        return [f"{pod['namespace']}/{name}"]
    return [pod["uid"], *(each["uid"] for each in pod.get("ownerReferences", ()))]
