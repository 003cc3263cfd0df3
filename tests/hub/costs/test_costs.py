"""What a receipt says that a job cost."""

import pytest

from lowtide.figures import money
from lowtide.messages.prices import MeanPrice
from lowtide_cli.output import receipt_line
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.receipts.bills import bill_behind
from lowtide_hub.receipts.costs import spans_to_price
from lowtide_hub.receipts.pricing import price
from tests.hub.costs.priced import CHEAP, DEAR, FLEET, OWNED, billed, migrated, ran, started
from tests.hub.makers import NOON, after, cluster, ended, fleet_of, job


def costs(done):
    return done.receipt.cost, done.receipt.baseline_cost


def guessing(name, watt_cpu, prices):
    spec = cluster(name, carbon_intensity=100, watt_cpu=watt_cpu, prices=prices).spec
    return Cluster(spec=spec.model_copy(update={"assumed": ("watt_cpu",)}))


def with_gpus(name, gpu_type, price_hour):
    gpus = {gpu_type: {"count": 2, "watts": 300, "price_hour": price_hour}}
    return cluster(name, carbon_intensity=100, gpus=gpus, prices=CHEAP)


def test_a_job_pays_list_prices_for_what_it_asked_for():
    done = ran("cheap", "dear")
    assert (costs(done), done.receipt.notes, done.receipt.cost_basis) == ((0.32, 0.48), (), "actual")
    assert receipt_line(done.receipt).endswith("It cost 0.32, against a baseline of 0.48")


def test_with_no_prices_there_is_no_money_and_no_word_of_it():
    done = ran("bare", "bare")
    assert (costs(done), done.receipt.notes, done.receipt.cost_basis) == ((None, None), (), None)
    assert "cost" not in receipt_line(done.receipt)


def test_with_no_home_the_baselines_cost_is_the_cleanest_clusters_and_not_the_cheapest():
    assert costs(ran("dear", None)) == (0.48, 0.32)


@pytest.mark.parametrize(
    ("prices", "named"),
    [(None, "x has no prices"), ({"cpu_hour": 1}, "x has no mem_gb_hour"), (OWNED, "electricity is known for X")],
)
def test_an_unknown_price_is_named_and_is_not_zero(prices, named):
    fleet = FLEET | fleet_of(cluster("x", carbon_intensity=1, prices=prices))
    away, back = (ran(*pair, fleet, price_mwh=lambda span: None) for pair in (("x", "dear"), ("dear", "x")))
    assert (costs(away), costs(back)) == ((None, 0.48), (0.48, None))
    assert all(named in done.receipt.notes[-1] for done in (away, back))


def test_a_price_of_zero_is_known():
    fleet = fleet_of(cluster("free", carbon_intensity=1, prices={"cpu_hour": 0, "mem_gb_hour": 0}))
    assert costs(ran("free", "free", fleet)) == (0, 0)


def test_a_retry_pays_for_every_attempt_and_a_part_is_not_shown_as_the_whole():
    failed = ended(started(job("a", FLEET, retries=1, home_cluster="dear"), "dear"), after(60), "failed")
    known, partly = (billed(ended(started(failed, on, minute=60), after(120))) for on in ("cheap", "bare"))
    assert (costs(known), costs(partly)) == ((0.4, 0.48), (None, 0.48))
    assert [line.cost for line in partly.receipt.runs] == [0.24, None]


def test_a_pause_is_free():
    live = started(job("a", FLEET, home_cluster="dear"), "dear")
    pauses = {"pauses": [{"start": after(30), "end": after(90)}]}
    attempt = type(live.attempts[0]).model_validate(dict(live.attempts[0]) | pauses)
    assert costs(billed(ended(live.model_copy(update={"attempts": (attempt,)}), after(120)))) == (0.24, 0.24)


def test_a_move_pays_its_origins_egress():
    assert costs(ran("cheap", "dear", data_gb=50)) == (0.32 + 4.5, 0.48)
    assert costs(migrated(data_gb=10)) == (1.46, 0.72)


def test_a_move_whose_origin_has_no_egress_price_leaves_the_cost_unknown():
    fleet = FLEET | fleet_of(cluster("dear", carbon_intensity=400, prices=DEAR | {"egress_gb": None}))
    done = ran("cheap", "dear", fleet, data_gb=50)
    assert (costs(done), done.receipt.notes) == (
        (None, 0.48),
        ("Its cost is unknown: no egress_gb is known for dear.",),
    )


def test_a_negative_price_of_electricity_makes_a_negative_cost():
    done = ran("owned", "owned", minute=180, price_mwh=lambda span: 100 if span.start == NOON else -50)
    assert costs(done) == (-0.012, 0.024)


def test_assumed_watts_make_no_money():
    fleet = FLEET | fleet_of(guessing("guess", 300, OWNED))
    assert costs(ran("owned", "guess", fleet)) == (0.0192, 0.0192)
    against_a_list = ran("guess", "dear", fleet)
    assert costs(against_a_list) == (0.192, None)
    assert "at the assumed watts of guess" in against_a_list.receipt.notes[-1]
    assert costs(ran("dear", "guess", fleet)) == (0.48, 0.0192)


@pytest.mark.parametrize(
    ("home_type", "home_price", "baseline_cost"), [("t4", 3, 6.32), ("a100", 3, 2.32), ("a100", 0.5, 1.32)]
)
def test_gpus_of_another_type_make_no_money_but_their_extra_cost_is_shown(home_type, home_price, baseline_cost):
    fleet = fleet_of(with_gpus("home", home_type, home_price), with_gpus("away", "t4", 1))
    assert costs(ran("away", "home", fleet, on_gpus="t4", gpu=1)) == (2.32, baseline_cost)


def test_a_type_with_no_price_of_its_own_takes_the_clusters_or_is_named():
    fleet = fleet_of(with_gpus("x", "t4", None))
    assert "x has no price_hour for t4" in ran("x", "x", fleet, on_gpus="t4", gpu=1).receipt.notes[-1]
    fleet = fleet_of(cluster("x", carbon_intensity=1, gpus={"t4": {"count": 1}}, prices=CHEAP | {"gpu_hour": 2}))
    assert costs(ran("x", "x", fleet, on_gpus="t4", gpu=1)) == (4.32, 4.32)


@pytest.mark.parametrize("done", [ran("cheap", "dear", data_gb=50), ran("owned", None), migrated(data_gb=10)])
def test_a_receipt_holds_all_that_its_money_rests_on(done):
    bill = bill_behind(done.receipt, done.spec.demand)
    assert price(bill, {}) == done.receipt


def test_a_small_amount_never_reads_as_free():
    shown = [money(each) for each in (1234.5, 0.3, -0.0192, 4.567e-7, -1e-17)]
    assert shown == ["1,234.50", "0.30", "-0.0192", "0.000000457", "0.00"]


@pytest.mark.parametrize(
    ("differs", "cost"),
    [({}, 0.024), ({"is_actual": False}, 0.0192), ({"is_shifted": True}, 0.0192), ({"per_mwh": 80 + 1e-8}, 0.0192)],
)
def test_only_a_correction_revises_an_actual_price(differs, cost):
    done = ran("owned", "owned")
    bill, said = bill_behind(done.receipt, done.spec.demand), MeanPrice(**{"per_mwh": 100, "is_actual": True} | differs)
    assert price(bill, {}, {}, dict.fromkeys(spans_to_price(bill), said)).cost == cost


def test_a_types_price_alone_leaves_the_cost_unknown_and_names_what_is_missing():
    fleet = fleet_of(cluster("x", carbon_intensity=1, gpus={"t4": {"count": 1, "watts": 70, "price_hour": 3}}))
    done = ran("x", "x", fleet, on_gpus="t4", gpu=1)
    assert (costs(done), done.receipt.notes) == (
        (None, None),
        ("Its cost is unknown: x has no cpu_hour or mem_gb_hour.",),
    )
