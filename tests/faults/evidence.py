"""Completes a run's history once its faults are over."""

import fcntl
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from rigs.hub import PATIENCE_SECONDS, Record
from tests.faults.history import Account, Mark
from tests.faults.promises import ledger_matches_target
from tests.faults.script import BACKLOG, LOCAL_CLUSTERS
from tests.faults.stage import ENGINES, HUBS, SERVICE, USERS, Stage

LOOK_SECONDS = 0.5
READERS = 4
MOST_STORIES = 20


def cut_backlog_short(stage: Stage, seconds: float) -> None:
    """Let the backlog run for so long after the other jobs have ended, and cancel what is left of it."""
    history, hub = stage.history, stage.fleet.hub
    backlog = {job_id for job_id in history.accepted if job_id.startswith(BACKLOG)}

    def others_ended() -> int:
        return stage.count_ended() - stage.count_ended(BACKLOG)

    _allow_time_for(lambda: others_ended() >= len(history.accepted) - len(backlog), progress=others_ended)
    _allow_time_for(lambda: stage.count_ended(BACKLOG) >= len(backlog), seconds)
    for name in LOCAL_CLUSTERS:
        hub.send("PATCH", f"clusters/{name}", {"cordoned": True})
    _allow_time_for(lambda: not any(_left_running(stage)))
    history.cancelled = backlog - {line.split()[1] for line in stage.marks.read_text().splitlines()}
    assert history.cancelled != backlog or not backlog, "no job of the backlog has run"
    with ThreadPoolExecutor(USERS) as users:
        list(users.map(hub.cancel, history.cancelled))


def gather(stage: Stage) -> None:
    history, hub = stage.history, stage.fleet.hub

    def all_have_ended() -> bool:
        pages = (hub.send("GET", "appwrappers", phase=phase, limit=1).json() for phase in ("Pending", "Running"))
        return not any(page["appwrappers"] for page in pages)

    def ledger_has_caught_up() -> bool:
        url = f"{stage.fleet.url(ENGINES[0])}/schedule/{SERVICE}"
        served = stage.fleet.http.get(url, headers=stage.admin).json()["served"]
        history.ledger_requests, history.ledger_mean_precision = served["requests"], served["meanPrecision"] or 0
        return not any(ledger_matches_target(history))

    _allow_time_for(all_have_ended, progress=stage.count_ended)
    _allow_time_for(lambda: stage.tap.ends_announced().keys() >= history.accepted.keys(), 20)
    _allow_time_for(ledger_has_caught_up, 30)
    _allow_time_for(lambda: not any(_left_running(stage)), 20)
    _note_accounts(stage)
    lines = map(str.split, stage.marks.read_text().splitlines())
    history.marks = [Mark(kind, job_id, cluster, float(at)) for kind, job_id, cluster, at in lines]
    history.left_running = list(_left_running(stage))
    history.tracebacks = [
        f"{name}: {line[:200]} ... {line[200:][-900:]}"
        for name, runs in stage.fleet.servers.items()
        for run in runs
        for line in run.err.splitlines()
        if "Traceback" in line
    ]


def _note_accounts(stage: Stage) -> None:
    """Note what the hub says of every job, and print the history of the first few that went wrong."""
    history, ends, stories = stage.history, stage.tap.ends_announced(), []

    def note(record: Record, hub: str) -> None:
        job_id, status = record["job_id"], record["status"]
        reply = stage.fleet.http.get(f"{stage.fleet.url(hub)}/hub/appwrappers/{job_id}/events", headers=stage.admin)
        events = reply.raise_for_status().json()["events"]
        runs = len(record["receipt"]["runs"]) if record["receipt"] else 0
        kinds = Counter(event["type"] for event in events)
        history.accounts[job_id] = Account(status["phase"], status["late"], runs, kinds, ends[job_id])
        if kinds["held"]:
            history.restored.add(job_id)
        if job_id not in history.cancelled and (status["phase"] != "Completed" or status["late"]):
            story = (f"  {each['at']} {each['message']}" for each in events if each["type"] != "planned")
            stories.append("\n".join((job_id, str(status["message"]), *story)))

    with ThreadPoolExecutor(READERS) as readers:
        list(readers.map(note, _records(stage), cycle(HUBS)))
    print(*stories[:MOST_STORIES], sep="\n")


def _allow_time_for(
    condition: Callable[[], bool], seconds: float = PATIENCE_SECONDS, progress: Callable[[], int] = lambda: 0
) -> None:
    """Wait for a condition, until `progress` has stood still for `seconds`.

    It does not fail, since the promises say better what is wrong.
    """
    reached, give_up_at = progress(), time.monotonic() + seconds
    while not condition() and time.monotonic() < give_up_at:
        time.sleep(LOOK_SECONDS)
        if (now := progress()) > reached:
            reached, give_up_at = now, time.monotonic() + seconds


def _records(stage: Stage) -> Iterator[Record]:
    query = {}
    while True:
        page = stage.fleet.hub.send("GET", "appwrappers", limit=1000, **query).json()
        yield from page["appwrappers"]
        if not page["next"]:
            return
        query = {"cursor": page["next"]}


def _left_running(stage: Stage) -> Iterator[str]:
    fleet, servers = stage.fleet, stage.servers
    for cluster in fleet.hub.send("GET", "clusters").json()["clusters"]:
        if taken := stage.history.cpus[cluster["name"]] - cluster["cpu_available"]:
            yield f"a hold of {taken:g} CPUs on {cluster['name']}"
    for path in fleet.folder.glob("dispatcher-*/spool/local-*/*/lock"):
        with suppress(FileNotFoundError), path.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                yield f"the supervisor of {path.parent.name}"
    for pod in servers.plane.pods(servers.namespace) if servers.plane else ():
        if pod.status.phase != "Succeeded":
            yield f"the Pod {pod.metadata.name}"
    yield from _orphans(fleet.folder, {runs[-1].pid for runs in fleet.servers.values()})


def _orphans(folder: Path, services: set[int]) -> Iterator[str]:
    """What a killed service left at work in the fleet's folder, such as its solver, apart from the rig's own shell."""
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, _, rest = path.read_text().partition(" (")
            name, _, rest = rest.rpartition(") ")
            is_owned = {int(pid), int(rest.split()[1])} & services
            if (path.parent / "cwd").readlink() == folder and not is_owned and name != "sh":
                yield f"{name} ({pid}), a child of a killed service,"
