"""The loop that answers the check, takes Workloads on and lets their holds lapse. It never waits for the hub."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from heapq import nsmallest

from lowtide.clock import Clock
from lowtide.errors import Unavailable
from lowtide.kube.kinds import Manifest
from lowtide_operator.adoption.states import UNDER_WAY, State
from lowtide_operator.client import KubeClient
from lowtide_operator.failures import FailureLog
from lowtide_operator.kueue import rules
from lowtide_operator.kueue.batches import BATCH, work_through
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.checks import activate
from lowtide_operator.kueue.dispatch import Dispatcher
from lowtide_operator.kueue.loads import Loads
from lowtide_operator.kueue.names import OUR_CONTROLLER
from lowtide_operator.kueue.owners import Owners
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.workloads import Workload
from lowtide_operator.kueue.writer import Outdated, WorkloadWriter
from lowtide_operator.settings import OperatorSettings

RETRY = timedelta(seconds=2)
PATIENCE = timedelta(seconds=10)
"""A Workload that cannot be read about or written to for this long passes its check all the same."""
UNCLAIMED = timedelta(seconds=2)
"""In a MultiKueue queue without our check, one that no other dispatcher has nominated for this long is ours."""
SURVEY_PAUSE_EACH = timedelta(milliseconds=4)
"""The more Workloads there are, the less often their queues are surveyed."""
MOST_READ_AGAIN = 10
"""How many held Workloads have their owners read again after each survey, in turn."""


class WorkloadHolds:
    def __init__(
        self,
        kube: KubeClient,
        cache: WorkloadCache,
        queues: Queues,
        loads: Loads,
        owners: Owners,
        writer: WorkloadWriter,
        settings: OperatorSettings,
        clock: Clock,
        is_hub_up: Callable[[], bool],
    ) -> None:
        self._kube, self._cache, self._queues, self._loads = kube, cache, queues, loads
        self._owners, self._writer, self._clock, self._is_hub_up = owners, writer, clock, is_hub_up
        self._observe_only, self._pause = settings.observe_only, timedelta(seconds=settings.adoption_seconds)
        slot = timedelta(seconds=settings.slot_seconds)
        self._dispatcher = Dispatcher(kube, queues, writer, slot) if settings.multikueue_dispatcher else None
        self._wake_at: dict[str, datetime] = {}
        self._failing_since: dict[str, datetime] = {}
        self._turns: list[str] = []
        """The held Workloads whose owners have yet to be read again in this round."""
        self._survey_at = clock()
        self._failures = FailureLog()

    def look_at_all(self, _changed: object = None) -> None:
        """A check or a config has changed, which may concern any Workload."""
        self._cache.for_holds |= self._cache.present.keys()

    def survey_soon(self, _cluster_queue: object) -> None:
        self._survey_at = self._clock()

    def read_again(self, local_queue: tuple[str, str]) -> None:
        held = (each for each in self._cache.present.values() if each.state is State.HELD)
        self._read_again([each.uid for each in held if (each.namespace, each.local_queue) == local_queue])

    def see_owner(self, body: Manifest) -> bool:
        """Follow an edit at once, of an owner whose kind is watched. Returns whether there is anything to look at."""
        workload = self._cache.known_as([body["metadata"]["uid"]])
        if not workload or workload.is_over or workload.state not in (State.HELD, State.CANCELLED):
            return False
        self._read_again([workload.uid])
        return True

    async def reconcile(self) -> bool:
        """Returns whether more is left to do."""
        if not self._cache.is_listed:
            return False
        for (_, name), check in list(self._queues.checks.found.items()):
            with self._failures.contained(f"AdmissionCheck {name}"):
                await activate(self._kube, check, self._clock())
        if self._queues.are_listed and self._clock() >= self._survey_at:
            with self._failures.contained("Kueue's queues"):
                self._survey()
        for each in await work_through(self._next_batch(), self._reconcile_one, self._failures):
            self._wake_at[each.uid] = self._clock() + RETRY
        return bool(self._cache.for_holds)

    def _survey(self) -> None:
        present, now = self._cache.present, self._clock()
        self._survey_at = now + max(self._pause, len(present) * SURVEY_PAUSE_EACH)
        self._loads.survey(present.values(), now)
        held = {uid: each for uid, each in present.items() if each.state is State.HELD and not each.is_over}
        for uid, each in held.items():
            lapses_at = self._loads.lapse_of(each)
            self._wake_at[uid] = min(lapses_at, self._wake_at.get(uid, lapses_at))
        self._turns = self._turns or [uid for uid, each in held.items() if each.owner]
        self._read_again([self._turns.pop() for _ in range(min(MOST_READ_AGAIN, len(self._turns)))])

    def _read_again(self, uids: list[str]) -> None:
        self._cache.to_read_again.update(uids)
        self._cache.for_holds.update(uids)

    def _next_batch(self) -> list[Workload]:
        """Those that are due come first, and then those that Kueue may be waiting for."""
        present, changed, now = self._cache.present, self._cache.for_holds, self._clock()
        for uid in [uid for uid in changed if uid not in present]:
            changed.remove(uid)
            self._wake_at.pop(uid, None)
            self._failing_since.pop(uid, None)
            self._cache.to_read_again.discard(uid)
        due = {uid for uid, at in self._wake_at.items() if at <= now}
        for uid in due:
            del self._wake_at[uid]
        changed |= due & present.keys()

        def urgency(uid: str) -> tuple[bool, bool]:
            each = present[uid]
            is_lapsed = each.state is State.HELD and self._loads.lapse_of(each) <= now
            return not (is_lapsed or (each.is_active and each.reserved_in)), not each.is_active

        batch = nsmallest(BATCH, changed, key=urgency) if len(changed) > BATCH else list(changed)
        changed.difference_update(batch)
        return [present[uid] for uid in batch]

    async def _reconcile_one(self, workload: Workload) -> None:
        uid, now = workload.uid, self._clock()
        self._wake_at.pop(uid, None)
        if workload.is_over:
            return
        is_patient = now < self._failing_since.get(uid, now) + PATIENCE
        try:
            workload = await self._advance(workload, is_patient=is_patient)
        except Exception:
            self._failing_since.setdefault(uid, now)
            if not is_patient and workload.is_active:
                await self._let_through(self._cache.present.get(uid, workload))
            raise
        self._failing_since.pop(uid, None)
        if workload.state is not State.NEW:
            await self._let_through(workload)

    async def _let_through(self, workload: Workload) -> None:
        """Answer its check and name its workers, unless it is held."""
        workload = await self._writer.answer_check(workload)
        if self._dispatcher and (again_at := await self._dispatcher.nominate(workload, self._clock())):
            self._wake_at[workload.uid] = again_at

    async def _advance(self, workload: Workload, *, is_patient: bool) -> Workload:
        """Write its next state."""
        write = self._writer.write
        if workload.state is State.NEW and workload.is_active and self._is_ours(workload):
            terms = await self._owners.terms_of(workload, is_patient=is_patient)
            has_passed = any(each["state"] == "Ready" for each in self._queues.checks_by(OUR_CONTROLLER, workload))
            lapse_for, now = self._loads.lapse_for, self._clock()
            note = rules.take_on(
                workload, terms, lapse_for, now, has_passed=has_passed, observe_only=self._observe_only
            )
            workload = await write(workload, note)
        elif workload.state in (State.ENDED, State.CANCELLED) and workload.is_active:
            workload = await write(workload, rules.revived(workload, self._clock()))
        elif workload.state is State.CANCELLED and await self._owners.end_if_in_the_way(workload, self._clock()):
            with suppress(Unavailable):
                await self._writer.tell(workload, "Ended", "It is ended, or its CronJob would never run again.")
        if workload.state is State.HELD:
            workload = await self._tend_hold(workload)
        if workload.state in UNDER_WAY and workload.state is not State.HELD:
            workload = await write(workload, rules.with_admissions(workload, self._clock()))
        return workload

    async def _tend_hold(self, workload: Workload) -> Workload:
        if workload.uid in self._cache.to_read_again:
            self._cache.to_read_again.remove(workload.uid)  # first, so that an edit during the reading is not lost
            try:
                with suppress(Unavailable):  # its hold must lapse all the same
                    terms = await self._owners.terms_of(workload, is_patient=True)
                    workload = await self._writer.write(workload, rules.with_new_terms(workload, terms))
            except Outdated:
                self._cache.to_read_again.add(workload.uid)
                raise
        self._wake_at[workload.uid] = lapses_at = self._loads.lapse_of(workload)
        note = rules.while_held(workload, lapses_at, self._clock(), observe_only=self._observe_only)
        if note and (self._observe_only or not self._is_hub_up()):
            note = rules.on_all_workers(workload, note)
        return await self._writer.write(workload, note)

    def _is_ours(self, workload: Workload) -> bool:
        if self._queues.checks_by(OUR_CONTROLLER, workload):
            return True
        if not self._dispatcher or not self._dispatcher.is_asked_about(workload) or workload.nominated:
            return False
        passed = (datetime.fromisoformat(each["lastTransitionTime"]) for each in workload.checks)
        ours_at = max(workload.since("QuotaReserved") or self._clock(), *passed) + UNCLAIMED
        if self._clock() < ours_at:
            self._wake_at[workload.uid] = ours_at
        return self._clock() >= ours_at
