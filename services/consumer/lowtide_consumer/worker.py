"""What becomes of each delivery."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import msgspec
import structlog

from lowtide.calls import WINDOW_BYTES, Call, Delivery, Reply, decode_delivery
from lowtide.calls.dead_letters import letter_of, letter_of_unreadable
from lowtide.calls.headers import problem
from lowtide.calls.limits import HeldBytes
from lowtide.messages.traffic import FULL_PRECISION, CallsAbandoned
from lowtide.service.loops import stop_tasks
from lowtide_consumer.connections import NotSent, Response
from lowtide_consumer.demand import AbsentTargets, CallsUnderWay
from lowtide_consumer.forwarding import IDEMPOTENT, Forwarder, NotServed, reply_of
from lowtide_consumer.streams import Streams
from lowtide_consumer.tally import CallTally, is_served
from lowtide_consumer.targets import Targets

log = structlog.get_logger()

MOST_ABANDONED = 50_000
SWEEP_SECONDS = 0.25


@dataclass
class Worker:
    targets: Targets
    forwarder: Forwarder
    streams: Streams
    absent: AbsentTargets
    under_way: CallsUnderWay
    held: HeldBytes
    tally: CallTally
    take_from: Callable[[int], None]
    logs_calls: bool
    _tasks: dict[asyncio.Task[None], Call] = field(default_factory=dict)
    _abandoned: dict[tuple[str, int], None] = field(default_factory=dict)

    def on_delivery(self, delivery: Delivery) -> None:
        try:
            call = decode_delivery(delivery.body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            return self._dead_letter(delivery, letter_of_unreadable(delivery.body), str(error))
        if isinstance(call, int):  # a `Reminder`
            self.take_from(call)
            return delivery.answer(None)
        if not 1 <= call.precision <= FULL_PRECISION:
            reason = f"no flavour has the precision {call.precision}"
            return self._dead_letter(delivery, letter_of_unreadable(delivery.body), reason)
        self.tally.note_wait(time.time() - call.sent_at)
        if outcome := self._why_unwanted(call, "expired"):
            return self._answer(delivery, call, outcome, None)
        if delivery.redelivered and call.method not in IDEMPOTENT:
            detail = f"A consumer was lost with this {call.method} under way. It may have run, so it is not run again."
            return self._answer(delivery, call, "not-repeated", problem(call.number, 502, detail))
        if not self.held.take(len(delivery.body) + WINDOW_BYTES):  # with room for the reply, so none is lost later
            return self._answer(delivery, call, "no-room", self.held.refusal(call.number))
        task = asyncio.create_task(self._handle(delivery, call))
        self._tasks[task] = call
        return task.add_done_callback(self._tasks.pop)

    async def on_abandoned(self, event: CallsAbandoned) -> None:
        self._abandoned.update(dict.fromkeys((event.router, number) for number in event.numbers))
        if len(self._abandoned) > MOST_ABANDONED:
            self._abandoned = dict.fromkeys(list(self._abandoned)[-MOST_ABANDONED // 2 :])
        await self.sweep()

    async def sweep(self) -> None:
        """End the calls that nobody waits for any more. A timer for each would cost more."""
        for task, call in self._tasks.items():
            if self._why_unwanted(call, "timed-out"):
                asyncio.get_running_loop().call_soon(task.cancel)  # after its first step, so that it cleans up

    async def drain(self, seconds: float) -> None:
        """Let calls and streams finish. A call that takes longer goes back to its queue, as a redelivery."""
        ends_at = time.monotonic() + seconds
        await stop_tasks(self._tasks, seconds)
        await self.streams.drain(ends_at - time.monotonic())

    def _why_unwanted(self, call: Call, if_late: str) -> str | None:
        if time.time() >= call.expires_at:
            return if_late
        return "abandoned" if self._abandoned and (call.router, call.number) in self._abandoned else None

    async def _handle(self, delivery: Delivery, call: Call) -> None:
        began, was_sent, goes_on = time.time(), True, False
        precision, base = self.targets.choose(call.precision)
        self.under_way.begin(precision)
        try:
            response = await self.forwarder.forward(call, precision, base)
        except NotSent as absence:
            was_sent = False
            self.absent.wait_for(precision, base, delivery, call.expires_at - time.time(), str(absence))
        except asyncio.CancelledError:
            if outcome := self._why_unwanted(call, "timed-out"):
                self._answer(delivery, call, outcome, None)
            raise
        except NotServed as failure:
            self._answer(delivery, call, "failed", failure.reply)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"  # not `repr`, which may quote the whole request
            refusal = problem(call.number, 502, "It could not be forwarded.")
            self._dead_letter(delivery, letter_of(call, "not-forwarded", len(call.body)), reason, refusal)
        else:
            goes_on = self._pass_on(delivery, call, precision, response, time.time() - began)
        finally:
            self.held.release(len(delivery.body))
            if not goes_on:
                self._end(precision, was_sent=was_sent)

    def _pass_on(self, delivery: Delivery, call: Call, precision: int, response: Response, seconds: float) -> bool:
        """True if it goes on as a stream. A reply is charged here, as it begins, and so once, however it ends."""
        self.absent.note_answer(precision)
        self.tally.count_answer(precision, response.status, seconds)
        self.tally.count_message(call.precision, "served" if is_served(response.status) else "failed")
        if self.logs_calls:
            log.debug("forwarded a call", method=call.method, precision=precision, status=response.status)
        reply = reply_of(call, precision, response)
        if response.state == "ended" and not response.unread:
            response.close()
            delivery.answer(reply)
            return False
        self.streams.open(delivery, reply, response, partial(self._end, precision))
        return True

    def _end(self, precision: int, *, was_sent: bool = True) -> None:
        self.under_way.end(precision, was_sent=was_sent)
        self.held.release(WINDOW_BYTES)

    def _answer(self, delivery: Delivery, call: Call, outcome: str, reply: Reply | None) -> None:
        self.tally.count_message(call.precision, outcome)
        delivery.answer(reply)

    def _dead_letter(self, delivery: Delivery, letter: bytes, reason: str, reply: Reply | None = None) -> None:
        log.warning("dead-lettered a call", reason=reason[:200])
        self.tally.count_message(0, "dead-lettered")
        delivery.dead_letter(letter, reply)
