import pytest

from lowtide.carbon import UNKNOWN_INTENSITY, Kind, Series
from lowtide_hub.receipts.bills import bill_behind, bill_for
from lowtide_hub.receipts.pricing import price
from tests.hub.makers import NOON, after, cluster, ended, fleet_of, job, released, running

FIXED = fleet_of(*(cluster(name, carbon_intensity=g) for name, g in (("kr", 320), ("jp", 450), ("cn", 620))))


def receipt_of(done, hourly=None, basis="actual"):
    bill = bill_for(done, done.ended_at)
    series = hourly and Series(zone="GB", start=NOON, step_seconds=3600, values=hourly, basis=basis, source="test")
    return price(bill, dict.fromkeys(bill.spans, series) if series else {})


def test_with_no_home_the_baseline_is_the_cleanest_of_the_clusters_that_fit():
    fleet = FIXED | fleet_of(cluster("tiny", cpu=1, carbon_intensity=1))
    receipt = receipt_of(ended(running(job(clusters=fleet), FIXED["kr"], among=fleet), after(60)))
    assert (receipt.energy_kwh, receipt.co2_g, receipt.baseline_co2_g, receipt.saved_g) == (0.12, 38.4, 38.4, 0)
    assert (receipt.basis, receipt.baseline_assumed) == ("actual", True)


def test_a_saving_may_be_negative():
    receipt = receipt_of(ended(running(job(clusters=FIXED, home_cluster="kr"), FIXED["jp"], among=FIXED), after(60)))
    assert (receipt.saved_g, receipt.baseline_assumed) == (-15.6, False)


def test_gpus_and_pue_are_in_the_energy():
    site = cluster("kr", gpu=2, carbon_intensity=100, watt_cpu=10, watt_gpu=300, pue=1.5)
    done = ended(running(job(clusters=fleet_of(site), gpu=2), site), after(30))
    assert receipt_of(done).energy_kwh == (4 * 10 + 2 * 300) * 1.5 / 1000 / 2


def test_a_receipt_covers_every_attempt_against_their_sum_run_at_once():
    failed = ended(running(job(retries=1), at=after(90)), after(120), "failed")
    receipt = receipt_of(ended(running(failed, at=after(150)), after(210)), (400, 300, 200, 100))
    assert receipt.co2_g == pytest.approx(0.06 * 300 + 0.06 * 200 + 0.06 * 100)
    assert receipt.baseline_co2_g == pytest.approx(0.12 * 400 + 0.06 * 300)


def test_the_baseline_starts_at_not_before():
    done = ended(running(job(not_before=after(60)), at=after(120)), after(180))
    assert receipt_of(done, (400, 300, 200)).baseline_co2_g == pytest.approx(0.12 * 300)


def test_unknown_carbon_is_not_zero_and_is_settled_later():
    done = ended(running(job()), after(60))
    first = receipt_of(done)
    assert (first.co2_g, first.basis) == (0.12 * UNKNOWN_INTENSITY, "forecast")
    bill = bill_behind(first, done.spec.demand)
    assert bill == bill_for(done, done.ended_at)


@pytest.mark.parametrize(("hourly", "is_filled"), [(None, True), ((400,), True), ((400, 300), False)])
def test_a_run_is_marked_as_filled_unless_its_whole_time_is_known(hourly, is_filled):
    [run] = receipt_of(ended(running(job()), after(90)), hourly).runs
    assert run.filled is is_filled


def test_a_job_that_never_ran_has_no_receipt():
    assert bill_for(ended(released(job()), after(10), "stuck"), after(10)) is None


def test_a_job_that_ran_in_both_kinds_of_zone_has_each_part_on_its_receipt():
    failed = ended(running(job(retries=1), FIXED["kr"]), after(60), "failed")
    bill = bill_for(ended(running(failed, at=after(60)), after(120)), after(120))
    whole = {"zone": "GB", "start": NOON, "step_seconds": 7200, "basis": "actual", "source": "test"}
    receipt = price(bill, dict.fromkeys(bill.spans, Series(values=(500,), kind=Kind(signal="marginal"), **whole)))
    assert "38.4 g rest on average values and 60 g on marginal ones" in " ".join(receipt.notes)
