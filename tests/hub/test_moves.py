"""When a running job moves, decided with the real engine's quotes, and what a move does to its life."""

from datetime import timedelta

import pytest

from lowtide.api.jobs import Phase
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.model import State
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.receipts.pricing import price
from lowtide_hub.runs.orders import order_for
from lowtide_hub.scheduling.inflows import Arrivals
from lowtide_hub.scheduling.moves import as_if_moved, move_in, question_for
from lowtide_hub.scheduling.room import by_cluster
from lowtide_hub.scheduling.timing import GateRules
from tests.engine.snapshots import quote_job
from tests.hub.makers import NOON, after, cluster, ended, fleet_of, gates_for, job, planned, report, running

RULES = GateRules(timedelta(minutes=5), timedelta(minutes=10), timedelta(minutes=1), 0.1)


def grids(gb=500, de=100, **de_fields):
    return fleet_of(cluster("de", carbon_intensity=de, **de_fields), cluster("gb", carbon_intensity=gb))


def on_gb(**fields):
    """120 W for 11 hours. After the first, moving from 500 to 100 g/kWh saves 480 g."""
    return running(job(**{"migratable": True, "runtime_minutes": 660} | fields), grids()["gb"])


def decide(live, fleet=None, minute=60, others=(), **settings):
    fleet, now = fleet or grids(), after(minute)
    if not (rest := as_if_moved(live, fleet, now, RULES)):
        return None
    question = question_for(live, rest, fleet, [live, *others], now)
    return move_in(quote_job(question, {}, rules_from(EngineSettings(**settings))), live, now)


def moving(**fields):
    live = on_gb(**fields)
    return lifecycle.begin_move(live, decide(live)).job


@pytest.mark.parametrize(("penalty_g", "data_gb", "moves"), [(479, 0, 1), (481, 0, 0), (100, 189, 1), (100, 191, 0)])
def test_a_job_moves_only_if_the_saving_beats_the_penalty_plus_the_transfer(penalty_g, data_gb, moves):
    live = on_gb(data_gb=data_gb, home_cluster="gb")

    plan = decide(live, migration_penalty_g=penalty_g, network_g_per_gb={"gb": {"de": 2}})

    assert bool(plan) == moves
    assert not plan or "about 120 g, against 600 g on gb" in plan.reason


def test_time_back_in_a_queue_is_no_work_done_and_no_time_to_move():
    paused = lifecycle.observe(live := on_gb(), report(live, "running", paused_at=after(60)), after(60)).job
    assert not as_if_moved(paused, grids(), after(100), RULES)
    resumed = lifecycle.observe(paused, report(live, "running", resumed_at=after(300)), after(300)).job
    assert as_if_moved(resumed, grids(), after(300), RULES).runtime_seconds == 600 * 60


@pytest.mark.parametrize("home", ["gb", None])
def test_a_running_job_with_data_moves_only_by_a_route_that_has_a_figure(home):
    live = on_gb(data_gb=1, home_cluster=home)

    assert not decide(live, network_g_per_gb={"de": {"gb": 0}})
    assert decide(live, network_g_per_gb={"gb": {"de": 0}})


@pytest.mark.parametrize(("deadline_minutes", "moves"), [(671, True), (670, False)])
def test_a_job_moves_only_if_its_deadline_survives_the_checkpoint_and_the_margin(deadline_minutes, moves):
    assert bool(decide(on_gb(deadline_minutes=deadline_minutes))) == moves


def test_a_job_stays_unless_it_may_move_and_the_target_can_take_it():
    filler = running(job("filler", cpu=8, runtime_minutes=90), grids()["de"])

    assert decide(on_gb())
    assert not decide(on_gb(migratable=False))
    assert not decide(on_gb(affinity_clusters=["gb"]))
    assert not decide(on_gb(), migration_allowed=False)
    assert not decide(on_gb(), grids(cordoned=True))
    assert not decide(on_gb(), others=[filler])


def test_a_job_is_not_pushed_to_a_dirtier_cluster_by_a_cordon_or_by_others_in_its_room():
    fleet = grids(de=900)
    rival = running(job("rival", cpu=8), fleet["gb"])

    assert not decide(on_gb(), fleet, others=[rival])
    assert not decide(on_gb(), fleet | {"gb": cluster("gb", carbon_intensity=500, cordoned=True)})


def test_a_job_does_not_flap():
    resumed = running(ended(moving(), after(61), "stopped"), grids()["de"], after(61))

    assert not decide(on_gb(), grids(de=500), migration_penalty_g=0)
    assert not decide(resumed, grids(gb=1, de=900), minute=62)
    assert not decide(resumed, grids(gb=90, de=100), minute=120)
    assert decide(resumed, grids(gb=1, de=900), minute=120)


def test_a_moving_job_holds_both_clusters_and_starts_nowhere_until_it_has_stopped():
    asked = moving()

    assert set(by_cluster([asked])) == {"gb", "de"}
    assert order_for(asked, asked.attempts[-1]).stop
    assert (asked.state, asked.place.cluster) == (State.MOVING, "gb")


def test_a_stopped_job_gets_the_room_kept_for_it_before_a_late_job():
    stopped = ended(moving(), after(61), "stopped")
    late = planned(job("late", at=after(-600), cpu=8, deadline_minutes=60), "de")

    def opened(clusters, **mode):
        decisions = gates_for([late, stopped], clusters, after(61), **mode)
        return [(each.job.id, each.site.cluster) for each in decisions.opened]

    assert opened(grids()) == [("a", "de")]
    assert opened(grids(cordoned=True), engine_lost_at=NOON) == [("a", "gb")]


def test_the_receipt_adds_up_the_parts():
    resumed = running(ended(moving(), after(60), "stopped"), grids()["de"], after(62))
    done = ended(resumed, after(662))

    bill = bill_for(done, after(662))
    receipt = price(bill, {}, dict.fromkeys(bill.moves, 100))

    assert resumed.runtime == timedelta(minutes=600)
    assert [(line.site.cluster, line.co2_g) for line in receipt.runs] == [("gb", 60), ("de", 120)]
    assert [(line.origin, line.target, line.co2_g) for line in receipt.moves] == [("gb", "de", 100)]
    assert (receipt.co2_g, receipt.baseline_co2_g, receipt.saved_g) == (180, 660, 380)


def test_a_job_that_had_to_be_killed_keeps_its_whole_estimate_and_moves_no_more():
    resumed = running(ended(moving(), after(61), "stopped", exit_code=137), grids()["de"], after(61))

    assert resumed.runtime == timedelta(minutes=660)
    assert not decide(resumed, grids(gb=1, de=900), minute=120)


def test_a_job_that_finishes_as_it_is_asked_to_move_is_not_run_again():
    done = ended(moving(), after(61))

    assert (done.phase, done.place.cluster, done.moving_to) == (Phase.COMPLETED, "gb", None)


def test_a_cancel_mid_move_frees_the_target_and_nothing_resumes():
    stopping = lifecycle.cancel(moving(), after(60)).job
    gone = ended(stopping, after(61), "stopped")

    assert set(by_cluster([stopping])) == {"gb"}
    assert (gone.state, gone.phase, len(gone.attempts)) == (State.ENDED, Phase.CANCELLED, 1)


def test_a_move_costs_no_retry():
    resumed = running(ended(moving(retries=1), after(61), "stopped"), grids()["de"], after(61))

    failed = ended(resumed, after(70), "failed")

    assert (failed.state, failed.data_on) == (State.WAITING, "de")


def test_inflows_count_every_container_and_only_the_clusters_that_jobs_may_use():
    fleet = fleet_of(cluster("gb", cpu=99), cluster("small"), cluster("shut", cpu=99, cordoned=True))
    latest = [job(f"j{number}", cluster_size=3) for number in range(24)]

    (arrivals := Arrivals(fleet)).add(latest)
    [inflow] = arrivals.inflows(after(360))

    assert (inflow.load.cpu, inflow.clusters) == (pytest.approx(24 * 12 / 6, rel=0.2), ("gb",))
