"""Finished jobs of every kind, made by the hub's own rules and put in its store."""

from dataclasses import replace
from datetime import timedelta

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.carbon import Kind, Series
from lowtide.store.database import open_database
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs import lifecycle
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.receipts.pricing import price
from lowtide_hub.store import carbon_days, job_writes
from tests.hub.makers import NOON, after, cluster, cluster_body, ended, fleet_of, job, plan_for, running

FLEET = fleet_of(cluster("gb"), cluster("de", carbon_intensity=350, watt_cpu=11, pue=1.3))
GUESS = {name: value for name, value in cluster_body("guess").items() if name != "watt_cpu"}
FORMULA, MARKUP = "=1+1", "@<b>x</b>"
MIDNIGHT = 12 * 60
"""In minutes from NOON. February begins then."""


def started(name, on, minute=0, **fields):
    return running(job(name, FLEET, **fields), FLEET[on], after(minute), FLEET)


def billed(done, basis="actual", source="test", team="admin"):
    bill, hourly = bill_for(done, done.ended_at), [400 - 23 * hour for hour in range(14)]
    series = Series(zone="GB", start=NOON, step_seconds=3600, values=hourly, basis=basis, source=source)
    receipt = price(bill, dict.fromkeys(bill.spans, series), dict.fromkeys(bill.moves, 0))
    return done.model_copy(update={"receipt": receipt, "spec": replace(done.spec, team=team)})


def of_every_kind():
    failed = ended(started("retried", "gb", retries=1), after(20), "failed")
    moving = started("moved", "gb", migratable=True, runtime_minutes=300, home_cluster="gb")
    stopped = ended(lifecycle.begin_move(moving, plan_for("de", after(60), after(60))).job, after(60), "stopped")
    paused = started("paused", "gb", 100, home_cluster="de")
    pauses = {"pauses": [{"start": after(110), "end": after(170)}]}
    attempt = type(paused.attempts[0]).model_validate(dict(paused.attempts[0]) | pauses)
    return [
        billed(ended(running(failed, FLEET["de"], after(30), FLEET), after(77))),
        billed(ended(running(stopped, FLEET["de"], after(61), FLEET), after(200)), team="red"),
        billed(ended(paused.model_copy(update={"attempts": (attempt,)}), after(190)), "forecast"),
        billed(ended(started("worse", "gb", home_cluster="de", user=FORMULA, project=MARKUP), after(45))),
        billed(ended(started("midnight", "gb", MIDNIGHT - 30), after(MIDNIGHT)), team="red"),
    ]


def moved_back(done, days, prefix=""):
    """The same job and receipt under another name, counted as having ended earlier."""
    spec = replace(done.spec, job_id=prefix + done.spec.job_id)
    return done.model_copy(update={"spec": spec, "ended_at": done.ended_at - timedelta(days=days)})


def with_every_doubt():
    """An hour of 120 W each. `gb` is at 400 g/kWh and `de` at 100, while `west` is marginal, at 500 and then 300."""
    fleet = fleet_of(cluster("gb"), cluster("de"), cluster("west"), Cluster(spec=ClusterSpec(**GUESS)))
    kinds = {"GB": Kind(scope="direct"), "DE": Kind(scope="life-cycle"), "WEST": Kind(signal="marginal")}
    values = {"GB": [400, 400], "DE": [100, 100], "WEST": [500, 300], "GUESS": [200, 200]}

    def ran(name, on, home, minute=0, filled=(), **fields):
        waiting = job(name, fleet, home_cluster=home, **fields)
        done = ended(running(waiting, fleet[on], after(minute), fleet), after(minute + 60))
        bill, known = bill_for(done, done.ended_at), {"step_seconds": 3600, "basis": "actual", "source": "test"}
        carbon = {
            span: Series(
                zone=span.zone,
                start=NOON,
                values=values[span.zone],
                kind=kinds.get(span.zone, Kind()),
                filled=filled if span.zone == "GB" else (),
                **known,
            )
            for span in bill.spans
        }
        if name == "nowhere":
            bill = replace(bill, homes=(), home=None)
        prices = {move: move.data_gb / 50 for move in bill.moves}
        return done.model_copy(update={"receipt": price(bill, carbon, prices)})

    return [
        ran("hauled", "de", "gb", data_gb=500),  # 48 g, less 12 g and a move of 10 g
        ran("guessed", "guess", "gb"),  # at 16 W: 6.4 g less 3.2 g
        ran("blind", "de", "gb", filled=((0, 2),)),  # 12 g
        ran("nowhere", "de", None),  # 12 g
        ran("crossed", "west", "gb"),  # 60 g, marginal
        ran("waited", "west", "west", 60),  # 60 g less 36 g, marginal
    ]


async def store(hub, finished):
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        await job_writes.add(connection, [lifecycle.Change(each) for each in finished])
        await carbon_days.mark_checked(connection, finished)  # or the hub would price them on its own engine's values
    return {each.id: each.receipt for each in finished}
