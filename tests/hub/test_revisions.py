"""Which receipts are worked out again when a source changes its past. No event tells this hub of any change."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from lowtide.messages.carbon import CarbonRead
from lowtide.store.database import open_database
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_hub.store import carbon_days
from rigs.waiting import eventually
from tests.hub.conftest import FakeEngine, Hub, on_sqlite
from tests.hub.makers import NOON, after, cluster_body

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
LATER = NOON + 3 * DAY


def grid(source="file:gb.csv", **by_hour):
    """100 g/kWh for two days from noon, but for the hours given as `h3=400`."""
    return Curve(source, NOON, HOUR, np.array([by_hour.get(f"h{hour}", 100.0) for hour in range(48)], float))


class CurveEngine(FakeEngine):
    def __init__(self):
        super().__init__()
        self.curve, self.for_one_receipt, self.looks, self.priced = grid(), None, 0, []

    async def read(self, request):
        curve, lines = self.curve, [span.start for span in request.spans if span.end - span.start != DAY]
        if lines and self.for_one_receipt:
            curve, self.for_one_receipt = self.for_one_receipt, None
        self.looks += not lines
        self.priced += lines
        return CarbonRead(
            series=[curve.series(each.zone, each.start, each.end, now=LATER, most_values=99) for each in request.spans]
        )

    async def is_left_in_peace(self):
        """The hub has compared its days three times in a row, and priced nothing meanwhile."""
        looks, priced = self.looks, len(self.priced)
        await eventually(lambda: self.looks >= looks + 3)
        return len(self.priced) == priced


@pytest.fixture
async def hub(hub_settings):
    hub = Hub(hub_settings.model_copy(update={"slot_seconds": 0.1}))
    hub.engine = CurveEngine()
    async with hub.started():
        (await hub.http.post("/hub/clusters", json=cluster_body("gb"))).raise_for_status()
        yield hub


async def comes_to_rest(hub):
    """One loop compares the days and another checks the receipts, and the second may lag."""
    async with open_database(hub.settings, "hub") as database:

        async def is_at_rest():
            async with database.read() as connection:
                if await carbon_days.unchecked(connection, 1):
                    return False
            return await hub.engine.is_left_in_peace()

        await eventually(is_at_rest)


async def run(hub, job_id, hour, hours=0.5):
    hub.now = after(60 * hour)
    await hub.submit(job_id)
    times = {"started_at": hub.now, "ended_at": after(60 * (hour + hours))}
    await hub.report(await hub.order(job_id), "ended", outcome="succeeded", **times)
    await hub.record_once(lambda record: record["receipt"], job_id)
    await comes_to_rest(hub)


async def receipt_at(hub, job_id, intensity):
    record = await hub.record_once(lambda record: record["receipt"]["runs"][0]["intensity"] == intensity, job_id)
    return record["receipt"]


async def test_a_revision_reprices_the_receipts_of_its_hour_and_reads_no_other(hub):
    for job_id, hour, hours in (("before", 0, 0.5), ("overnight", 11, 2), ("next-day", 24, 0.5)):
        await run(hub, job_id, hour, hours)
    issued = await receipt_at(hub, "overnight", 100)
    hub.engine.priced, hub.engine.curve = [], grid(h12=400)
    revised = await receipt_at(hub, "overnight", 250)
    await comes_to_rest(hub)
    assert (revised["basis"], revised["co2_g"]) == ("actual", pytest.approx(2.5 * issued["co2_g"]))
    assert set(hub.engine.priced) == {after(11 * 60)}


async def test_a_value_that_was_wrong_only_while_a_receipt_was_priced_does_not_last(hub):
    await run(hub, "first", 0)
    hub.now = NOON
    await hub.submit("second")
    order = await hub.order("second")
    hub.engine.for_one_receipt = grid(h0=4)
    await hub.report(order, "ended", outcome="succeeded", started_at=NOON, ended_at=after(30))
    await hub.record_once(lambda record: record["receipt"], "second")
    await receipt_at(hub, "second", 100)
    assert hub.engine.for_one_receipt is None


@on_sqlite
@pytest.mark.parametrize(
    ("first", "then"),
    [
        (grid(), grid(h0=np.nan)),
        (grid("neso"), grid("electricity-maps", h0=400)),
        (grid("electricity-maps"), replace(grid("electricity-maps", h0=400), synthetic=True)),
        (replace(grid(), shifted_days=900), replace(grid(h0=400), shifted_days=901)),
    ],
    ids=["forgotten", "a fallback", "a sandbox key", "another day taken as today"],
)
async def test_what_is_no_revision_leaves_an_actual_receipt_as_it_was(hub, first, then):
    hub.engine.curve = first
    await run(hub, "a", 0)
    issued = await receipt_at(hub, "a", 100)
    hub.engine.priced, hub.engine.curve = [], then
    await eventually(lambda: hub.engine.priced)
    await comes_to_rest(hub)
    assert (await hub.get("appwrappers/a"))["receipt"] == issued


@on_sqlite
async def test_a_file_revises_a_receipt_of_last_year_under_any_name(hub):
    await run(hub, "a", 0)
    hub.now, hub.engine.curve = NOON + 400 * DAY, grid("file:final.csv", h0=120)
    assert (await receipt_at(hub, "a", 120))["runs"][0]["source"] == "file:final.csv"
