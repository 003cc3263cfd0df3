"""The demo's clusters and sample jobs."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lowtide.client import Client
from lowtide.errors import Conflict, Unavailable

DEMO_SETTINGS = {"slot_seconds": 2.0, "evaluate_seconds": 2.0, "log_level": "warning"}
HUB_WAIT_SECONDS = 120

CLUSTERS: list[dict[str, Any]] = [
    {
        "name": f"demo-{kind}",
        "geolocation": f"DEMO-{kind.upper()}",
        "executor": "local",
        "resources": {"cpu_total": 16, "mem_total_gb": 64, "gpu_total": 2},
    }
    for kind in ("solar", "wind", "coal")
]

# name, CPUs, seconds of work, seconds to the deadline, the clusters that it may use
_SAMPLES = (
    ("hotfix", 2, 2, None, ()),
    ("report", 4, 3, 25, ()),
    ("backup", 4, 4, 40, ("demo-wind", "demo-coal")),
    ("render", 8, 4, 45, ("demo-solar", "demo-coal")),
    ("etl", 8, 3, 35, ("demo-coal",)),
    ("training", 12, 5, 50, ()),
)


def seed(hub: Client, suffix: str = "") -> None:
    """Add what is not there yet. A cluster that the user has changed stays so."""
    for cluster in CLUSTERS:
        with suppress(Conflict):
            hub.add_cluster(**cluster)
    for name, cpu, work_seconds, deadline_seconds, clusters in _SAMPLES:
        job = {
            "job_id": f"demo-{name}{suffix}",
            "cpu": cpu,
            "mem_gb": 2 * cpu,
            "runtime_minutes": (work_seconds + 1) / 60,
            "deadline_minutes": deadline_seconds and deadline_seconds / 60,
            "affinity_clusters": clusters,
            "home_cluster": "demo-coal",
            "command": ["sh", "-c", f'echo "{name} on $LOWTIDE_CLUSTER"; sleep {work_seconds}; echo done'],
        }
        hub.submit(**job)


def wait_for_hub(connect: Callable[[], Client]) -> Client:
    """The token is looked for anew each time, since a hub that is starting may not have made it yet."""
    give_up_at = time.monotonic() + HUB_WAIT_SECONDS
    while True:
        hub = connect()
        try:
            hub.job_counts()
        except Unavailable:
            hub.close()
            if time.monotonic() > give_up_at:
                raise
            time.sleep(0.5)
        else:
            return hub
