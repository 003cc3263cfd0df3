"""Finished jobs on clusters that have prices."""

from lowtide.messages.prices import MeanPrice
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.receipts.costs import spans_to_price
from lowtide_hub.receipts.pricing import price
from tests.hub.makers import NOON, after, cluster, ended, fleet_of, job, plan_for, report

DEAR = {"cpu_hour": 0.05, "mem_gb_hour": 0.005, "egress_gb": 0.09}
"""0.24 an hour for the usual job, of 4 CPUs and 8 GiB."""
CHEAP = {"cpu_hour": 0.03, "mem_gb_hour": 0.005, "egress_gb": 0.02}
"""0.16 an hour."""
OWNED = {"electricity": True}

FLEET = fleet_of(
    cluster("dear", carbon_intensity=400, prices=DEAR),
    cluster("cheap", carbon_intensity=100, prices=CHEAP),
    cluster("owned", carbon_intensity=200, prices=OWNED),
    cluster("bare", carbon_intensity=300),
)


def started(waiting, on, fleet=FLEET, minute=0, gpu_type=None):
    at, run_id = after(minute), f"{len(waiting.attempts):016x}"
    site, baseline = fleet[on].site_for(gpu_type), baseline_for(waiting, fleet, NOON)
    live = lifecycle.open_gate(waiting, plan_for(on, at), site, baseline, run_id, at).job
    return lifecycle.observe(live, report(live, "running", started_at=at), at).job


def billed(done, price_mwh=lambda span: 80):
    bill = bill_for(done, done.ended_at)
    known = {span: price_mwh(span) for span in spans_to_price(bill)}
    electricity = {span: MeanPrice(per_mwh=each, is_actual=True) for span, each in known.items() if each is not None}
    return done.model_copy(update={"receipt": price(bill, {}, dict.fromkeys(bill.moves, 1), electricity)})


def ran(on, home, fleet=FLEET, name="a", minute=0, on_gpus=None, price_mwh=lambda span: 80, **fields):
    """For two hours."""
    live = started(job(name, fleet, home_cluster=home, **fields), on, fleet, minute, on_gpus)
    return billed(ended(live, after(minute + 120)), price_mwh)


def migrated(name="migrated", **fields):
    """An hour at its home, `dear`, and then two on `cheap`."""
    waiting = job(name, FLEET, migratable=True, runtime_minutes=300, home_cluster="dear", **fields)
    moving = lifecycle.begin_move(started(waiting, "dear"), plan_for("cheap", after(60), after(60))).job
    return billed(ended(started(ended(moving, after(60), "stopped"), "cheap", minute=60), after(180)))
