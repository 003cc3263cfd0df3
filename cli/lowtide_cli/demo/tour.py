"""Tells a newcomer what the demo's jobs are doing, and what to try next."""

import asyncio
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from rich.text import Text

from lowtide.api.jobs import JobRecord
from lowtide.bus import Bus
from lowtide.client import Client
from lowtide.client.reading import read
from lowtide.errors import Unavailable
from lowtide.messages.jobs import JobEnded, JobEvent, JobPlanned, JobStarted
from lowtide_cli.demo.fleet import seed
from lowtide_cli.output import receipt_line, say, when

_WELCOME = """
The demo has three clusters on a synthetic grid whose day lasts two minutes: demo-solar, demo-wind and demo-coal.
Its sample jobs would all have run at once on demo-coal. Each now waits for the cleanest place and time instead.
"""
_NEXT = """
Try next, in another terminal:
  {lowtide} jobs                     every job, and what it saved
  {lowtide} explain {job_id:<16} why it ran then and there
  {lowtide} run --runtime 5s --deadline 2m -- echo hello
"""


@asynccontextmanager
async def touring(hub: Client, bus: Bus) -> AsyncIterator[None]:
    with hub:
        tour = _Tour(hub)
        await bus.subscribe("demo.tour", [JobPlanned, JobStarted, JobEnded], tour.tell, broadcast=True)
        say(_WELCOME)
        earlier_jobs = (await asyncio.to_thread(hub.job_counts))["total"]
        await asyncio.to_thread(seed, hub, f"-{earlier_jobs + 1}" if earlier_jobs else "")
        yield


class _Tour:
    def __init__(self, hub: Client) -> None:
        self._hub = hub
        self._in_order = asyncio.Lock()
        self._planned: set[str] = set()
        self._has_pointed_on = False

    async def tell(self, event: JobEvent) -> None:
        async with self._in_order:
            with suppress(Unavailable, RuntimeError):  # Lowtide is stopping, and has closed the port or the client
                await asyncio.to_thread(self._tell, event)

    def _tell(self, event: JobEvent) -> None:
        record = read(JobRecord, self._hub.get("appwrappers", event.job_id, team=event.team))
        cluster, gate = record.spec.target_cluster, record.spec.dispatching_gates[0]
        start = when(record.metadata.planned_start)
        if isinstance(event, JobStarted):
            narrate(event, "runs", "cyan", f"on {cluster}")
        elif isinstance(event, JobEnded):
            receipt = record.receipt
            narrate(
                event, "receipt" if receipt else "ended", "green", receipt_line(receipt) if receipt else event.message
            )
            self._point_on(event.job_id)
        elif event.job_id not in self._planned and start.startswith("in"):
            self._planned.add(event.job_id)
            narrate(event, "waits", "yellow", f"for {cluster}, {start}. {gate.reason}")

    def _point_on(self, job_id: str) -> None:
        if not self._has_pointed_on:
            self._has_pointed_on = True
            say(_NEXT.format(lowtide=_how_to_call_us(), job_id=job_id))


def narrate(event: JobEvent, verb: str, colour: str, detail: str) -> None:
    say(Text(f"{event.at:%H:%M:%S} UTC", "dim"), f"{event.job_id:<16}", Text(f"{verb:<7}", colour), detail)


def _how_to_call_us() -> str:
    """Under `make run` the command is in .venv, which is on our PATH but not on another terminal's."""
    script = Path(sys.executable).with_name("lowtide")
    if script.exists() and script.is_relative_to(Path.cwd()):
        return str(script.relative_to(Path.cwd()))
    return "lowtide" if shutil.which("lowtide") or not script.exists() else str(script)
