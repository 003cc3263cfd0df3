"""Store a little of everything, and keep it as a fixture: `python -m tests.compatibility.keep_format NAME`."""

import argparse
import asyncio
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from lowtide.messages.runs import CheckFit, Fit
from lowtide.messages.traffic import RequestsServed
from lowtide.service.passes import make_pass
from lowtide.store.database import open_database
from lowtide_decision_engine import schema as engine_schema
from lowtide_hub.meters.measured import Measured
from lowtide_hub.store import measured_watts
from lowtide_hub.store import schema as hub_schema
from rigs.carbon_services import carbon_services
from rigs.postgres import Postgres
from rigs.processes import scratch_folder
from rigs.receiver import open_receiver
from rigs.waiting import eventually
from tests.compatibility.site import CLOSED_PATHS, Site, close_a_month, open_site
from tests.compatibility.stores import Store
from tests.cpu_scheduler.fakes import host_report
from tests.engine.traffic.routed import SHOP, config, served
from tests.hub import test_workloads
from tests.hub.conftest import TOKEN
from tests.hub.ensembles.simulation import body, group, member
from tests.hub.makers import NOON, after, cluster_body

FORMATS = Path(__file__).parent / "formats"
METADATA = {"hub": hub_schema.metadata, "engine": engine_schema.metadata}
KEPT_AT, PLANS_START = after(60), after(600)
SAVERS = {
    "away": {"home_cluster": "gb", "data_gb": 500},
    "homeless": {},
    "filled": {"home_cluster": "gb"},
    "unsettled": {"home_cluster": "gb"},
}
"""Jobs that run on `de`, whose watts are the default, and have a baseline elsewhere."""
JOBS = ("done", "failed", "cancelled", "running", "waiting", "manifest", "step", "workload", *SAVERS)
MANIFEST = {
    "apiVersion": "batch/v1",
    "kind": "Job",
    "metadata": {"name": "manifest"},
    "spec": {
        "template": {
            "spec": {
                "restartPolicy": "Never",
                "containers": [{"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "500m"}}}],
            }
        }
    },
}
PATHS = (
    *(f"/hub/{kind}" for kind in ("clusters", "teams", "scaling-groups", "folders", "ensembles", "stats", "report")),
    *(f"/hub/appwrappers/{job_id}{part}" for job_id in JOBS for part in ("", "/events")),
    "/hub/appwrappers/done/logs",
    "/hub/appwrappers/failed/logs?attempt=1",
    "/hub/ensembles/e/events",
    "/hub/hosts/rack",
    "/hub/report/runs",
    "/hub/report/months",
    *CLOSED_PATHS,
    f"/config/{SHOP}",
)


async def keep(store: Store, folder: Path) -> None:
    with carbon_services(clock=lambda: NOON) as services:
        async with open_site(store.data_dir, store.url, plans_start=PLANS_START, **services.settings) as site:
            token = await _add_catalog(site.hub)
            await _start_savers(site.hub, token)
            await _add_jobs(site.hub, token)
            await _end_savers(site.hub)
            await _add_step_and_workload(site.hub)
            await _add_undelivered_warning(site.hub, store)
            await _add_ensemble_and_host(site.hub)
            await _add_traffic(site)
            await _add_measured_watts(site.hub)
            await close_a_month(site.hub)
            await eventually(lambda: store.rows("hub", "SELECT job_id FROM receipt_days"))
            await eventually(lambda: store.rows("hub", "SELECT name FROM recent_use"))
            replies = {path: _without_summaries(await site.reply(path)) for path in PATHS}
            ledger = (await site.reply(f"/schedule/{SHOP}"))["served"]
    await _thin_out_readings(store)
    await store.rows("hub", "UPDATE lineage SET seal = NULL")  # or loading the fixture would count as a restore
    counts = {
        table: (await store.rows(service, f"SELECT count(*) FROM {table}"))[0][0]
        for service, metadata in METADATA.items()
        for table in metadata.tables
    }
    empty = [table for table, count in counts.items() if not count and table not in ("outbox", "job_changes")]
    assert not empty, f"{empty} would be kept with no rows. Have keep() store something there"
    await store.dump(folder)
    known = {"at": KEPT_AT.isoformat(), "team_token": token, "rows": counts, "served": ledger, "replies": replies}
    (folder / f"{store.kind}.json").write_text(json.dumps(known, indent=1, ensure_ascii=False) + "\n")


async def _add_measured_watts(hub):
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        await measured_watts.learn(connection, [Measured("red", "metered", "gb", "", 12.5, 0)], hub.now)


def _without_summaries(reply):
    """A share's summary is put into words for each reply, so its wording is not part of what was stored."""
    if isinstance(reply, dict):
        return {key: _without_summaries(each) for key, each in reply.items() if key != "summary" or "due" not in reply}
    return list(map(_without_summaries, reply)) if isinstance(reply, list) else reply


async def _add_catalog(hub) -> str:
    prices = {"cpu_hour": 0.04, "mem_gb_hour": 0.005, "gpu_hour": 2, "egress_gb": 0.02}
    await hub.add("clusters", **cluster_body("gb", cpu=32, gpu=2, watt_cpu=4, pue=1.2, prices=prices))
    window = {"start": "2099-01-01T00:00:00Z", "end": "2099-01-02T00:00:00Z", "reason": "new cooling"}
    await hub.add("clusters", **cluster_body("de", carbon_intensity=30, prices=prices, maintenance=[window]))
    for cordoned in (True, False):
        (await hub.call("PATCH", "clusters/de", {"cordoned": cordoned})).raise_for_status()
    quota = {"cpu": 64, "gpus": {"a100": 2}, "jobs": 20}
    token = await hub.add_team("red", weight=2, quota=quota, carbon_budget_g=50_000, groups=["research"])
    for opener in (token, make_pass(TOKEN, hub.now)):
        (await hub.call("POST", "sessions", token=opener)).raise_for_status()
    await hub.add("scaling-groups", "research", clusters=["gb"], teams=["red"], overhead_percent=5)
    await hub.add("folders", "datasets", claim="datasets", mode="ro")
    (await hub.call("POST", "release", {"minutes": 1, "reason": "a drill"})).raise_for_status()
    hub.now = after(2)
    return token


async def _add_jobs(hub, token: str) -> None:
    async def submit(job_id, **fields):
        (await hub.submit_as(token, job_id, home_cluster="gb", **fields)).raise_for_status()

    async def end(job_id, attempt=1, **report):
        await hub.report(await hub.order(job_id, attempt), "ended", started_at=after(2), ended_at=hub.now, **report)

    async def fits(_question):
        return Fit(has_nodes=True)

    await hub.bus.serve(CheckFit, fits, address="one")
    mounts = [{"path": "/data", "vfolder": "datasets", "mode": "ro"}]
    await submit("done", gpu=1, command=["echo", "it's naïve"], env={"MODE": "full"}, mounts=mounts)
    await submit("failed", retries=1, scaling_group="research")
    await submit("running", runtime_minutes=600)
    for job_id in ("waiting", "cancelled"):
        await submit(job_id, deadline_minutes=1440)
        await hub.record_once(lambda record: record["spec"]["target_cluster"], job_id)
    (await hub.call("DELETE", "appwrappers/cancelled")).raise_for_status()
    await hub.report(await hub.order("running"), "running", started_at=hub.now)
    manifest = {"job_id": "manifest", "manifest": MANIFEST, "deadline_minutes": 1440}
    (await hub.call("POST", "appwrappers", manifest)).raise_for_status()
    await hub.record_once(lambda record: record["spec"]["target_cluster"], "manifest")
    await hub.order("done"), await hub.order("failed")
    hub.now = KEPT_AT
    await end("done", outcome="succeeded", exit_code=0, logs="it's naïve\n")
    for attempt in (1, 2):
        await end("failed", attempt, outcome="failed", exit_code=3, logs=f"try {attempt}\n")
    for job_id in ("done", "failed"):
        await hub.record_once(lambda record: (record["receipt"] or {}).get("basis") == "actual", job_id)


async def _start_savers(hub, token: str) -> None:
    for job_id, fields in SAVERS.items():
        (await hub.submit_as(token, job_id, cpu=0.25, mem_gb=1, **fields)).raise_for_status()
        await hub.report(await hub.order(job_id), "running", started_at=hub.now)


async def _end_savers(hub) -> None:
    for job_id in SAVERS:
        hub.engine.filled = ((0, 1),) if job_id == "filled" else ()
        hub.engine.basis = "forecast" if job_id == "unsettled" else "actual"
        await hub.report(await hub.order(job_id), "ended", started_at=after(2), ended_at=hub.now, outcome="succeeded")
        await hub.record_once(lambda record: record["receipt"], job_id)


async def _add_step_and_workload(hub) -> None:
    step = {"team": "red", "after": ["waiting"], "series": "nightly", "pausable": True, "deadline_minutes": 2880}
    await hub.submit("step", **step)
    (await test_workloads.submit(hub, "workload", deadline=after(2880).isoformat())).raise_for_status()
    for job_id in ("step", "workload"):
        await hub.record_once(lambda record: record["spec"]["target_cluster"], job_id)


async def _add_undelivered_warning(hub, store: Store) -> None:
    """Its next attempt is put off for good, so that no later test posts to a port that is then another's."""
    async with open_receiver() as receiver:
        receiver.status = 500
        webhook = {"url": receiver.url, "events": ["budget.nearly-spent"]}
        token = await hub.add_team("blue", carbon_budget_g=14, webhooks=[webhook])
        (await hub.submit_as(token, "dear", cpu=1, runtime_minutes=1, deadline_minutes=2880)).raise_for_status()
        await eventually(lambda: store.rows("hub", "SELECT number FROM deliveries WHERE attempts > 0"))
        await store.rows("hub", "UPDATE deliveries SET due_at = '2200-01-01 00:00:00.000000'")


async def _add_ensemble_and_host(hub) -> None:
    async def is_stored():
        [ensemble] = (await hub.get("ensembles"))["ensembles"]
        return ensemble["status"]["counts"]["running"] == 2 and (await hub.get("hosts"))["hosts"]

    ensemble = body("select-fastest-runtime", members=[member(max_size=2)], jobs=[group(count=5)])
    (await hub.call("POST", "ensembles", ensemble)).raise_for_status()
    await hub.bus.publish(host_report("rack", hub.now))
    await eventually(is_stored)


async def _add_traffic(site: Site) -> None:
    async def is_charged():
        return await served(site.engine) == 100

    await site.reply("/forecast/GB")
    (await site.engine.put(f"/config/{SHOP}", json=config(targetError=0.1))).raise_for_status()
    report = RequestsServed(service=SHOP, boot="first", by_precision={100: 20, 30: 80}, at=site.hub.now)
    await site.engine_links.bus.publish(report)
    await eventually(is_charged)


async def _thin_out_readings(store: Store) -> None:
    """Two weeks of them would be most of the fixture."""
    await store.rows("engine", f"DELETE FROM carbon_readings WHERE start NOT BETWEEN '{NOON:%F}' AND '{after(720):%F}'")


async def main(name: str) -> None:
    """A run that fails leaves nothing behind."""
    with TemporaryDirectory() as folder:
        with scratch_folder("postgres") as home, Postgres(home) as server, server.fresh_database() as url:
            for store_url in (None, url):
                with TemporaryDirectory() as data_dir:
                    await keep(Store(Path(data_dir), store_url), Path(folder))
        shutil.copytree(folder, FORMATS / name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    if (FORMATS / (name := parser.parse_args().name)).exists():
        parser.error(f"format {name} is kept already, and a kept format is never edited")
    asyncio.run(main(name))
