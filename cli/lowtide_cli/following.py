"""Staying with a job until it ends: its output on standard output, its progress on standard error."""

import time

from lowtide.errors import Unavailable
from lowtide_cli.client import HubClient, Json
from lowtide_cli.output import at, say

POLL_SECONDS = 0.5
_ANCHOR = 4096


def follow_job(hub: HubClient, job_id: str, *, show_output: bool) -> Json:
    """Return the job's last record. An outage of the hub is waited out, since the job goes on regardless."""
    shown: dict[int, str] = {}
    finished: set[int] = set()
    last_news = ""
    while True:
        try:
            record = hub.get("appwrappers", job_id, wait=POLL_SECONDS)
            attempts = record["status"]["attempts"]
            for number, attempt in enumerate(attempts if show_output else (), 1):
                if number not in finished and (attempt["started_at"] or attempt["ended_at"]):
                    text = hub.request("GET", "appwrappers", job_id, "logs", attempt=number).text or shown.get(
                        number, ""
                    )
                    print(unseen(shown.get(number, ""), text), end="", flush=True)
                    shown[number] = text
                    finished |= {number} if attempt["ended_at"] else set()
            if record["status"]["completion_time"] and all(attempt["ended_at"] for attempt in attempts):
                return record
            key, news = _news(record)
        except Unavailable as error:
            key, news = "outage", f"{error} Trying again."
            time.sleep(2 * POLL_SECONDS)
        if news and key != last_news:
            last_news = key
            say(f"{job_id}: {news}", stderr=True)


def unseen(before: str, now: str) -> str:
    """What `now` adds to `before`. Both are tails of one output, so its start may have been cut off since."""
    if now.startswith(before):
        return now[len(before) :]
    anchor = before[-_ANCHOR:]
    found = now.rfind(anchor)
    return now if found < 0 else now[found + len(anchor) :]


def _news(record: Json) -> tuple[str, str]:
    """What to tell, and a key that changes only when it is worth telling again."""
    status, gate = record["status"], record["spec"]["dispatching_gates"][0]
    cluster, start = record["spec"]["target_cluster"], record["metadata"]["planned_start"]
    if status["message"]:
        return status["message"], status["message"]
    if status["phase"] == "Running":
        return "running", f"running on {cluster}"
    if gate["status"] == "closed" and cluster:
        return f"{cluster} {start}", f"planned for {cluster} at {at(start)}. {gate['reason']}"
    return gate["reason"], gate["reason"] if gate["status"] == "closed" else ""
