"""The Workloads as last seen, and which of them each loop has yet to look at. Work follows change, not their number."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime

from lowtide.clock import Clock
from lowtide.kube.kinds import Manifest
from lowtide_operator.adoption.job_cache import MOST_GONE
from lowtide_operator.adoption.states import UNDER_WAY
from lowtide_operator.kueue.workloads import Workload


class WorkloadCache:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.present: dict[str, Workload] = {}
        self.gone: dict[str, Workload] = {}
        """Kept until the hub has heard, since a Workload may be deleted the moment that it ends."""
        self.for_holds: set[str] = set()
        self.for_hub: set[str] = set()
        """The uids of those that have changed since that loop took them."""
        self.to_read_again: set[str] = set()
        """The uids of those whose terms may have changed."""
        self.is_listed = False
        self._uids: dict[str, str] = {}
        """By `NAMESPACE/NAME`, and by the uid of each of its owners."""

    def get(self, uid: str) -> Workload | None:
        return self.present.get(uid) or self.gone.get(uid)

    def known_as(self, keys: Iterable[str]) -> Workload | None:
        """The Workload of the first of these names and owners that has one."""
        return next((self.get(self._uids[key]) for key in keys if key in self._uids), None)

    def see(self, body: Manifest, is_deleted: bool = False) -> Workload:
        """Take in a state, in whatever order those come, and return the latest."""
        uid, known = body["metadata"]["uid"], self.get(body["metadata"]["uid"])
        if known and (known.gone_at or known.metadata.resource_version == body["metadata"]["resourceVersion"]):
            workload = known
        else:
            workload = Workload.of(body)
            if known and workload.metadata.is_older_than(known.metadata):
                return known
            self.present[uid] = workload
            if known and known.local_queue != workload.local_queue:
                self.to_read_again.add(uid)
            self._uids |= dict.fromkeys(keys_of(workload), uid)
            self.for_holds.add(uid)
            self.for_hub.add(uid)
        if is_deleted:
            self.mark_gone(uid)
        return workload

    def keep_only(self, listed: Collection[str]) -> None:
        for uid in self.present.keys() - listed:
            self.mark_gone(uid)
        self.is_listed = True

    def mark_gone(self, uid: str) -> None:
        if workload := self.present.pop(uid, None):
            self.gone[uid] = replace(workload, gone_at=self._clock())
            self.for_holds.add(uid)
            self.for_hub.add(uid)
            if workload.state not in UNDER_WAY:
                self.forget(uid)
            elif len(self.gone) > MOST_GONE:
                self.forget(next(iter(self.gone)))

    def forget(self, uid: str) -> None:
        if workload := self.gone.pop(uid, None):
            for key in keys_of(workload):
                if self._uids.get(key) == uid:
                    del self._uids[key]

    def forget_gone_before(self, moment: datetime) -> None:
        for uid in [uid for uid, each in self.gone.items() if each.gone_at and each.gone_at < moment]:
            self.forget(uid)


def keys_of(workload: Workload) -> list[str]:
    owners = (each.uid for each in workload.metadata.owner_references)
    return [f"{workload.namespace}/{workload.metadata.name}", *owners]
