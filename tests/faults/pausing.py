"""Jobs that pause while the faults strike. They have a cluster of their own, on the demo's wind."""

import time
from collections.abc import Iterator

from rigs.hub import PATIENCE_SECONDS, Record
from tests.faults.clients import GIVE_UP_SECONDS, ask, post
from tests.faults.script import PAUSABLE, PAUSING_CLUSTER
from tests.faults.stage import HUBS, Stage

STEPS, STEP_SECONDS = 56, 0.5
MOST_JOBS = 6
COMMAND = """
done=$(cat "$0.checkpoint" 2>/dev/null || echo 0); trap 'asked=1' TERM; echo start >>"$0"
while [ -z "$asked" ] && [ $done -lt $1 ]; do done=$((done + 1)); echo $done >>"$0"; sleep $2; done
echo $done >"$0.checkpoint"; echo stop >>"$0"
"""


def run_until_one_is_paused(stage: Stage) -> list[Record]:
    """A fault may cost a job its pause, so another then follows."""
    records: list[Record] = []
    while len(records) < MOST_JOBS and not any(each["status"]["attempts"][0]["sat_out"] for each in records):
        job_id = f"{PAUSABLE}{len(records)}"
        body = {
            "job_id": job_id,
            "cpu": 0.1,
            "mem_gb": 0.1,
            "affinity_clusters": [PAUSING_CLUSTER],
            "command": ["sh", "-c", COMMAND, str(stage.fleet.folder / job_id), str(STEPS), str(STEP_SECONDS)],
            "runtime_minutes": 0.5,
            "deadline_minutes": 2.5,
            "pausable": True,
            "checkpoint_seconds": 2,
        }
        with stage.turns:
            post(stage, "appwrappers", body, job_id, 0, GIVE_UP_SECONDS)
        records.append(_ended(stage, job_id))
    return records


def broken_by_pauses(stage: Stage, records: list[Record]) -> Iterator[str]:
    if not records[-1]["status"]["attempts"][0]["sat_out"]:
        yield "no job was paused"
    for record in records:
        job_id = record["job_id"]
        lines = (stage.fleet.folder / job_id).read_text().split()
        parts = lines.count("start")
        print(f"{job_id} ran in {parts} parts.")
        if [each for each in lines if not each.isdecimal()] != ["start", "stop"] * parts:
            yield f"the parts of {job_id} overlap: {lines}"
        if [int(each) for each in lines if each.isdecimal()] != list(range(1, STEPS + 1)):
            yield f"{job_id} did not do its work once: {lines}"
        if record["status"]["phase"] != "Completed":
            yield f"{job_id} is {record['status']['phase']}"
        elif len(record["receipt"]["runs"]) != parts and job_id not in stage.history.restored:
            yield f"{job_id} ran in {parts} parts, and has a receipt for {len(record['receipt']['runs'])}"


def _ended(stage: Stage, job_id: str) -> Record:
    give_up_at = time.monotonic() + 4 * PATIENCE_SECONDS
    while time.monotonic() < give_up_at:
        for hub in HUBS:
            time.sleep(1)
            reply = ask(stage, "GET", f"{stage.fleet.url(hub)}/hub/appwrappers/{job_id}", GIVE_UP_SECONDS)
            if reply is not None and reply.is_success and reply.json()["status"]["completion_time"]:
                return reply.json()
    raise AssertionError(f"{job_id} did not end")
