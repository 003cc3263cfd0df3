"""Users of the fleet, who keep going whatever happens to it."""

import itertools
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx

from rigs.hub import PATIENCE_SECONDS, Record, seconds
from tests.faults.history import Accepted, Answer, Streamed
from tests.faults.script import LOCAL_CLUSTERS, Work
from tests.faults.stage import HUBS, USERS, Stage
from tests.faults.stand_ins import repeating

COMMAND = (
    'mark() { echo "$1 $LOWTIDE_JOB_ID $LOWTIDE_CLUSTER $(date +%s.%N)" >>"$0"; }; mark start; sleep "$1"; mark end'
)
ESTIMATE_SECONDS = 6
"""A job holds its room from its gate until the hub hears of its end, which is longer than it runs."""
GIVE_UP_SECONDS, GIVE_UP_BATCH_SECONDS = 3, 15
BATCH = 250
RETRY_SECONDS = 0.5
STREAMS_AT_ONCE = 4
ROUTED = (200, 502, 503, 504)


def ask(stage: Stage, method: str, url: str, within_seconds: float, body: object = None) -> httpx.Response | None:
    try:
        return stage.fleet.http.request(method, url, json=body, headers=stage.admin, timeout=within_seconds)
    except httpx.TransportError:
        return None


def body_for(stage: Stage, work: Work) -> dict[str, object]:
    body = {"job_id": work.job_id, "cpu": work.cpu, "mem_gb": 0.1, "runtime_minutes": ESTIMATE_SECONDS / 60}
    body["priority"], body["after"] = work.priority, work.after
    if work.deadline_seconds:
        body["deadline_minutes"] = work.deadline_seconds / 60
    if work.held_seconds:
        body["not_before"] = (datetime.now(UTC) + timedelta(seconds=work.held_seconds)).isoformat()
    if work.on_kubernetes and not work.may_go_anywhere:
        on_kube = {"affinity_clusters": ["kube"], "image": "busybox:1", "command": ["true"]}
        return body | on_kube | {"retries": int(work.is_evicted)}
    return body | {
        "affinity_clusters": [] if work.may_go_anywhere else LOCAL_CLUSTERS,
        "command": ["sh", "-c", COMMAND, str(stage.marks), str(work.seconds)],
    }


def submit(stage: Stage, work: Work, first_hub: int) -> None:
    record = post(stage, "appwrappers", body_for(stage, work), work.job_id, first_hub, GIVE_UP_SECONDS)
    _note_accepted(stage, work, record)


def submit_in_batches(stage: Stage, jobs: Sequence[Work]) -> None:
    for turn, first in enumerate(range(0, len(jobs), BATCH)):
        batch = jobs[first : first + BATCH]
        body, what = {"appwrappers": [body_for(stage, work) for work in batch]}, f"the batch of {batch[0].job_id}"
        with stage.turns:
            results = post(stage, "batches", body, what, turn, GIVE_UP_BATCH_SECONDS)["results"]
        for work, result in zip(batch, results, strict=True):
            assert result["status"] in (200, 201), f"{work.job_id} was refused: {result}"
            _note_accepted(stage, work, result["record"])


def post(stage: Stage, path: str, body: object, what: str, first_hub: int, within_seconds: float) -> Record:
    """Send the same body to each hub in turn, until one answers 200 or 201, and give that answer."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    for hub in itertools.islice(itertools.cycle(HUBS), first_hub % len(HUBS), None):
        reply = ask(stage, "POST", f"{stage.fleet.url(hub)}/hub/{path}", within_seconds, body)
        if reply is not None and reply.status_code in (200, 201):
            break
        if reply is not None and reply.status_code != 503:
            stage.history.answers.append(Answer(f"{what}: {reply.text}", reply.status_code, (200, 201, 503)))
        assert time.monotonic() < give_up_at, f"no hub accepted {what}: {reply and reply.text}"
        time.sleep(RETRY_SECONDS)
    return reply.json()


def _note_accepted(stage: Stage, work: Work, record: Record) -> None:
    deadline = record["spec"]["deadline"]
    stage.history.accepted[work.job_id] = Accepted(time.time(), work.cpu, deadline and seconds(deadline), work.after)


def submit_over(stage: Stage, jobs: Sequence[Work], span_seconds: float) -> None:
    def in_turn(work: Work, first_hub: int) -> None:
        with stage.turns:
            submit(stage, work, first_hub)

    with ThreadPoolExecutor(USERS) as users:
        waiting = []
        for number, work in enumerate(jobs):
            waiting.append(users.submit(in_turn, work, number))
            time.sleep(span_seconds / len(jobs))
    for each in waiting:
        each.result()


@contextmanager
def routed_traffic(stage: Stage) -> Iterator[None]:
    """POSTs, each sent once. A 502 is for a consumer lost with one under way, and a 504 for one that was purged."""
    numbers = itertools.count()

    def call() -> None:
        url, began = f"{stage.fleet.url('router-proxy')}/{next(numbers)}", time.monotonic()
        try:
            status = stage.fleet.http.post(url).status_code
        except (httpx.NetworkError, httpx.RemoteProtocolError):
            return  # the router was killed
        stage.history.answers.append(Answer(f"POST {url}", status, ROUTED, time.monotonic() - began))

    def stream() -> None:
        """Every third client leaves after its first event."""
        path, body, is_whole = f"/stream/{(number := next(numbers))}", b"", False
        with (
            suppress(httpx.NetworkError, httpx.RemoteProtocolError),
            stage.fleet.http.stream("POST", stage.fleet.url("router-proxy") + path) as reply,
        ):
            stage.history.answers.append(Answer(f"POST {path}", reply.status_code, ROUTED))
            for part in reply.iter_raw() if reply.is_success else ():
                body += part
                if number % 3 == 0:
                    break
            else:
                is_whole = reply.is_success
        if body or is_whole:
            stage.history.streams.append(Streamed(path, body, is_whole))

    with ExitStack() as clients:
        clients.enter_context(repeating(call, 0.04))
        for _ in range(STREAMS_AT_ONCE):
            clients.enter_context(repeating(stream, 0.2))
        yield
