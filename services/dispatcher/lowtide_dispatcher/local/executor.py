"""A cluster that is this host: each run is a process for each of its parts, under one supervisor."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote

from lowtide.disks import is_full
from lowtide.messages.runs import CheckFit, Fit, NodeRooms, Outcome, Placeholders, ReadNodeRooms, Run, Survey, Workload
from lowtide.service.threads import in_own_thread
from lowtide_dispatcher.environment import LOOPBACK, part_environments, run_environment, ssh_files
from lowtide_dispatcher.executor import Declined
from lowtide_dispatcher.local import supervisor
from lowtide_dispatcher.local.counters import SpoolCounters
from lowtide_dispatcher.local.spool import Spool
from lowtide_dispatcher.logs import share_bytes
from lowtide_dispatcher.settings import DispatcherSettings
from lowtide_dispatcher.sightings import Sighting, ran_too_long

INHERITED = ("PATH", "HOME", "LANG", "TZ")
NOT_ALLOWED = "this dispatcher may not run jobs as local processes; start the dispatcher with --allow-local"


class LocalExecutor:
    def __init__(self, cluster: str, spool: Path, settings: DispatcherSettings, on_change: Callable[[], None]) -> None:
        self._cluster = cluster
        self._spool = Spool(spool / f"local-{quote(cluster, safe='')}")
        self.counters = SpoolCounters(spool, cluster)
        self._settings = settings
        self._on_change = on_change

    async def held(self, ordered: Iterable[Run] = ()) -> Mapping[str, Sighting]:
        return await asyncio.to_thread(self._spool.scan)

    async def read(self, run: Run) -> Sighting | None:
        return await asyncio.to_thread(self._spool.read, run.run_id)

    async def create(self, run: Run, workload: Workload, valid_until: float) -> bool:
        if not self._settings.allow_local:
            raise Declined("stuck", NOT_ALLOWED)
        if workload.image and not workload.command:
            raise Declined(
                "failed",
                f"a local cluster cannot run the image {workload.image}; "
                "give the job a command, or send it to a Kubernetes cluster",
            )
        if needs := _beyond_a_process(workload):
            raise Declined(
                "failed", f"a local cluster cannot {' or '.join(needs)}; send the job to a Kubernetes cluster"
            )
        folder, peers = self._spool.folder / run.run_id, [LOOPBACK] * workload.size
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        shared = run_environment(self._cluster, run, workload, peers=peers, ssh_dir=str(folder / supervisor.SSH))
        spec = {
            "folder": str(folder),
            "run": run.model_dump(),
            "valid_until": valid_until,
            "command": workload.command,
            "env": {"PATH": os.defpath} | inherited | shared,
            "parts": part_environments(workload),
            "ssh_files": ssh_files(workload.ssh_keys) if workload.ssh_keys else {},
            "max_runtime_seconds": workload.max_runtime_seconds,
            "timed_out_message": ran_too_long(workload.max_runtime_seconds or 0),
            "grace_seconds": workload.checkpoint_seconds or self._settings.stop_grace_seconds,
            "migratable": workload.checkpoint_seconds is not None,
            "tail_bytes": share_bytes(workload.size),
        }
        try:
            process, answer = await in_own_thread(partial(_start_supervisor, json.dumps(spec).encode()))
        except OSError as error:
            raise Declined("stuck", f"cannot start a process on this host: {error}") from None
        in_own_thread(process.wait).add_done_callback(lambda _: self._on_change())
        if answer not in ("claimed", "taken", "stale"):
            raise Declined("stuck", f"cannot claim the run in {self._spool.folder}: {answer or 'its supervisor died'}")
        self._on_change()
        return answer != "stale"

    async def withhold(self, run: Run) -> bool:
        """Withhold nothing. This host is never out of reach, so its runs wait or end for a reason of their own."""
        return False

    async def stop(self, run: Run, outcome: Outcome, message: str) -> None:
        await asyncio.to_thread(self._spool.ask_to_stop, run.run_id, outcome, message)

    async def suspend(self, run: Run, until: datetime | None) -> None:
        """Do nothing, since a process is paused by stopping it."""

    async def remove(self, run: Run) -> None:
        await in_own_thread(partial(self._spool.remove, run.run_id))

    async def logs(self, run: Run) -> str:
        return await asyncio.to_thread(self._spool.output, run.run_id)

    async def hold(self, wanted: Sequence[Placeholders], seconds_left: Callable[[], float]) -> None:
        """Do nothing, since this host has no autoscaler to hold nodes for."""

    async def survey(self) -> Survey:
        if not self._settings.allow_local:
            return Survey(problems=(NOT_ALLOWED,))
        if not os.access(spool := self._spool.folder.parent, os.W_OK):
            return Survey(problems=(f"cannot write to {spool}; mend its permissions, or set LOWTIDE_DATA_DIR",))
        if is_full(spool):
            return Survey(problems=(f"the disk of {spool} is full; free some space there",))
        return Survey()

    async def check_fit(self, question: CheckFit) -> Fit:
        return Fit(lacks="a local cluster cannot run a manifest")

    async def node_rooms(self, question: ReadNodeRooms) -> NodeRooms:
        return NodeRooms(pod=question.placement.size)

    async def aclose(self) -> None:
        """Do nothing, since supervisors need nothing from a dispatcher."""


def _beyond_a_process(workload: Workload) -> list[str]:
    needs = {
        "mount volumes": workload.volumes,
        "provide a service account": workload.service_account,
        "run a privileged container": workload.privileged,
        "run a manifest": workload.brought,
    }
    return [need for need, asked in needs.items() if asked]


def _start_supervisor(spec: bytes) -> tuple[subprocess.Popen[bytes], str]:
    """Start a supervisor, and read its answer or its error. Not by asyncio, which would kill it on exit."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-X", "utf8", supervisor.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},  # Python may need it
        cwd="/",
        start_new_session=True,
    )
    assert process.stdin
    assert process.stdout
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(spec)
    answer = ""
    with process.stdout:
        for line in process.stdout:
            if (answer := line.decode(errors="replace").strip()) == "claimed":
                break
    return process, answer
