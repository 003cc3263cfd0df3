import pytest

from tests.hub.costs.priced import DEAR, ran
from tests.hub.makers import cluster_body
from tests.hub.reports.books import store

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_cost_stands_beside_carbon_where_there_are_prices(tab):
    await tab.hub.add("clusters", **cluster_body("dear", gpu=2, prices=DEAR))
    await store(tab.hub, [ran("cheap", "dear", name="hauled", data_gb=50), ran("bare", "dear", name="unpriced")])
    await tab.sign_in()
    await tab.shows("0.05 a CPU-hour")
    await tab.go("jobs", "Cost", "4.82", "Not known")
    await tab.go("jobs/hauled", "against a baseline of 0.48", "Egress", "4.50")
    await tab.go("jobs/unpriced", "Its cost is unknown: bare has no prices.")
    await tab.go("submit", "It would cost", "0.0275")
