"""A real hub reads a real Prometheus, which holds a made-up exporter's samples. No real meter is read."""

import asyncio
import csv
from base64 import b64encode
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

import pytest

from lowtide.api.meters import MeterList
from lowtide.carbon import Series
from lowtide.figures import stamp
from lowtide.messages.carbon import CarbonRead
from lowtide.messages.prices import MeanPrice, PricesRead, ReadPrices
from lowtide.pod_runs import PodRun
from lowtide_cli.doctor.judging import judge_meters
from lowtide_hub.actions import prometheus as client
from rigs.ports import LOOPBACK, free_port
from rigs.processes import scratch_folder
from rigs.prometheus import promtool, running_prometheus
from rigs.waiting import eventually
from tests.hub.conftest import FakeEngine, Hub, on_sqlite, refused
from tests.hub.makers import NOON, after, cluster_body
from tests.hub.meters.exporter import all_pods
from tests.hub.reports.books import MIDNIGHT
from tests.hub.reports.test_closing import close, files_of, verified
from tests.hub.test_adopted import adopt, sight


@pytest.fixture(scope="module")
def prometheus_url():
    with scratch_folder("meters") as folder:
        (folder / "samples").write_text(all_pods())
        promtool("tsdb", "create-blocks-from", "openmetrics", folder / "samples", folder / "data")
        with running_prometheus({}, folder) as prometheus:
            yield prometheus.url


class HalfHours(FakeEngine):
    """Its carbon, and its price for a MWh, change every half hour from noon."""

    def __init__(self):
        super().__init__()
        self.values = [400, 200, 200, 100, *[100] * 200]

    def _series(self, zone):
        return Series(zone=zone, start=NOON, step_seconds=1800, values=self.values, basis="actual", source="test")

    async def read(self, request):
        return CarbonRead(series=[self._series(span.zone) for span in request.spans])

    async def prices(self, request):
        digests = [[str(hash(tuple(self.values)))] * 24 for _ in request.days]
        means = (self._series(span.zone).mean(span.start, span.end) for span in request.spans)
        return PricesRead(prices=[MeanPrice(per_mwh=each, is_actual=True) for each in means], digests=digests)


@pytest.fixture
async def hub(hub_settings, prometheus_url):
    """Its cluster states 120 W for a job's four CPUs, and has a PUE of 1."""
    hub = Hub(hub_settings.model_copy(update={"slot_seconds": 0.1}))
    hub.engine = HalfHours()
    async with hub.started():
        await hub.bus.serve(ReadPrices, hub.engine.prices)
        await hub.add("clusters", **cluster_body("gb", cpu=99, gpu=99, prometheus_url=prometheus_url))
        yield hub


def pod(name, start=60, end=120):
    return PodRun(namespace="ml", name=name, start=after(start), end=after(end))


async def run(hub, *pods, job_id="a", submitted=60, end=120, **fields):
    """Its receipt as it is issued."""
    hub.now = after(submitted)
    (await hub.submit(job_id, home_cluster="gb", **fields)).raise_for_status()
    order, hub.now = await hub.order(job_id), after(end)
    await hub.report(order, "ended", outcome="succeeded", started_at=after(60), ended_at=after(end), pods=pods)
    return (await hub.record_once(lambda record: record["receipt"], job_id))["receipt"]


async def settled(hub, job_id="a", at=150):
    hub.now = after(at)
    return (await hub.record_once(lambda record: not record["receipt"]["awaits_meters"], job_id))["receipt"]


async def change(hub, **patch):
    return (await hub.call("PATCH", "clusters/gb", patch)).raise_for_status().json()


async def test_meters_that_are_read_after_the_close_adjust_the_next_month(hub, prometheus_url):
    await change(hub, pue=1.5, prices={"electricity": True}, prometheus_url=f"http://{LOOPBACK}:{free_port()}")
    await run(hub, pod("train.v1-abcde"), submitted=0)
    hub.now = after(MIDNIGHT)
    assert (await close(hub))["awaiting_meters"] == 1
    # A try that failed only after the clock had moved on would put off the next for hours.
    await hub.record_once(lambda record: "could not be reached" in record["receipt"]["why_modelled"])
    await change(hub, prometheus_url=prometheus_url)
    receipt = await settled(hub, at=MIDNIGHT + 400)
    january, february = [verified((await files_of(hub, month))[0]) for month in ("2030-01", "2030-02")]
    assert (january["energy_kwh"], february["energy_kwh"]) == pytest.approx((0.18, 0.12), abs=1e-3)
    for name in ("co2_g", "saved_g", "cost"):
        assert january[name] + february[name] == pytest.approx(receipt[name])


async def test_a_metered_receipt_recomputes_by_hand_from_the_export(hub):
    await change(hub, pue=1.5, prices={"electricity": True})
    issued = await run(hub, pod("train.v1-abcde"), submitted=0)
    assert (issued["energy_basis"], issued["energy_kwh"]) == ("modelled", pytest.approx(0.18))
    receipt = await settled(hub)
    # 100 W and then 300 W, for half an hour each. It ran at 200 and 100 g/kWh, and its baseline at 400 and 200.
    expected = {"energy_kwh": 0.3, "co2_g": 37.5, "baseline_co2_g": 75, "saved_g": 37.5, "cost": 0.0375}
    assert {name: receipt[name] for name in expected} == pytest.approx(expected, rel=2e-3)
    assert (receipt["energy_basis"], receipt["notes"]) == ("metered", [])
    assert receipt["baseline_cost"] == pytest.approx(2 * receipt["cost"])

    sums = dict.fromkeys(("run", "baseline"), 0)
    rows = list(csv.DictReader((await hub.http.get("/hub/report/runs")).text.splitlines()))
    for row in rows:
        hours = (datetime.fromisoformat(row["end"]) - datetime.fromisoformat(row["start"])) / timedelta(hours=1)
        sums[row["line"]] += float(row["weight"]) * float(row["watts"]) / 1000 * hours * float(row["intensity"])
    assert sums == pytest.approx({"run": receipt["co2_g"], "baseline": receipt["baseline_co2_g"]})
    assert {row["energy_basis"] for row in rows} == {"metered"}
    assert len(rows) <= 202

    report = await hub.get("report")
    assert (report["total"]["metered_share"], report["total"]["co2_g"]) == (1, pytest.approx(receipt["co2_g"]))
    assert "odelled" not in report["statements"]["Energy"]
    assert (await hub.get("fleet"))["totals"]["co2_g"] == pytest.approx(receipt["co2_g"])


@on_sqlite
async def test_metering_alone_makes_no_saving_and_a_revision_keeps_the_energy(hub):
    await run(hub, pod("train.v1-abcde"))
    receipt = await settled(hub)
    assert (receipt["energy_basis"], receipt["saved_g"]) == ("metered", 0)
    hub.engine.values[3] = 700
    revised = (await hub.record_once(lambda record: record["receipt"]["co2_g"] != receipt["co2_g"]))["receipt"]
    assert revised["co2_g"] == pytest.approx(0.05 * 200 + 0.15 * 700, rel=2e-3)
    assert (revised["energy_basis"], revised["energy_kwh"]) == ("metered", pytest.approx(receipt["energy_kwh"]))
    assert revised["saved_g"] == 0


@on_sqlite
async def test_a_corrected_price_meets_the_metered_energy_of_its_own_interval(hub):
    await change(hub, carbon_intensity=100, prices={"electricity": True})
    await run(hub, pod("train.v1-abcde"), submitted=0)
    receipt = await settled(hub)
    hub.engine.values[1], hub.engine.values[3] = 900, 700
    revised = (await hub.record_once(lambda record: record["receipt"]["cost"] != receipt["cost"]))["receipt"]
    expected = (0.05 * 0.2 + 0.15 * 0.7, 0.05 * 0.4 + 0.15 * 0.9)
    assert (revised["cost"], revised["baseline_cost"]) == pytest.approx(expected, rel=3e-3)
    assert verified((await files_of(hub, "2030-01"))[0])["cost"] == pytest.approx(revised["cost"])


@on_sqlite
async def test_a_job_that_was_retried_or_paused_is_metered_in_each_part_and_not_between(hub):
    first, second = pod("first-half", end=80), pod("second-half", start=100)
    hub.now = after(60)
    for name in ("retried", "paused"):
        (await hub.submit(name, home_cluster="gb", retries=1)).raise_for_status()
    retried, paused, hub.now = await hub.order("retried"), await hub.order("paused"), after(80)
    await hub.report(retried, "ended", outcome="failed", started_at=first.start, ended_at=first.end, pods=[first])
    await hub.record_once(lambda record: record["status"]["attempts"][0]["ended_at"], "retried")
    hub.now = after(100)
    retried, hub.now = await hub.order("retried", 2), after(120)
    end = {"outcome": "succeeded", "ended_at": second.end}
    await hub.report(retried, "ended", started_at=second.start, pods=[second], **end)
    ran = [(each.start, each.end) for each in (first, second)]
    await hub.report(paused, "ended", started_at=first.start, ran=ran, pods=[first, second], **end)
    for name in ("retried", "paused"):
        await hub.record_once(lambda record: record["receipt"], name)
    for name in ("retried", "paused"):
        receipt = await settled(hub, name)
        # 20 minutes at 20 W and 200 g/kWh, then 20 at 60 W and 100. Unbroken, half of the second would be at 200.
        expected = {"energy_kwh": 0.08 / 3, "co2_g": 10 / 3, "baseline_co2_g": 13 / 3}
        assert {figure: receipt[figure] for figure in expected} == pytest.approx(expected, rel=0.01), name


@on_sqlite
async def test_each_joule_of_a_jobs_pods_counts_once(hub):
    cases = {
        "in-turn": ([pod("first-half", end=90), pod("second-half", start=90)], 0, 40),
        "side-by-side": ([pod("steady"), pod("train.v1-abcde")], 0, 250),
        **{name: ([pod(name)], 0, 50) for name in ("reset", "early")},
        **{name: ([pod(name)], 1, 250) for name in ("gpu", "gpu-by-both", "early-gpu")},
        "mig-by-kepler": ([pod("mig-by-kepler")], 1, 80),
    }
    for name, (pods, gpu, _) in cases.items():
        await run(hub, *pods, job_id=name, gpu=gpu)
    watts = {name: 1000 * (await settled(hub, name))["energy_kwh"] for name in cases}
    assert watts == pytest.approx({name: each[-1] for name, each in cases.items()})


@on_sqlite
async def test_a_receipt_stays_modelled_and_says_why_where_the_meters_fall_short(hub):
    cases = {
        "gap": ([pod("gap")], 0, "gap of 315 s"),
        "cut-off": ([pod("cut-off")], 0, "gap of 608 s"),
        "still": ([pod("still")], 0, "never moved"),
        "brief": ([pod("brief")], 0, "scraped less than twice"),
        "not-a-number": ([pod("not-a-number")], 0, "no samples from Kepler"),
        "one-missing": ([pod("steady"), pod("unseen")], 0, "no samples from Kepler for the Pod unseen"),
        "one-unknown": ([pod("first-half", end=90)], 0, "not every Pod"),
        "no-pods": ([], 0, "no Pod of its run"),
        "only-cpus": ([pod("steady")], 1, "for its GPUs"),
        "only-gpus": ([pod("only-gpus")], 1, "no samples from Kepler for the Pod only-gpus"),
        "one-of-two-gpus": ([pod("one-of-two-gpus")], 2, "for some of its GPUs"),
        "mig": ([pod("mig")], 1, "only a share of a GPU"),
    }
    for name, (pods, gpu, _) in cases.items():
        await run(hub, *pods, job_id=name, gpu=gpu)
    for name, (_, gpu, why) in cases.items():
        receipt = await settled(hub, name)
        assert (receipt["energy_basis"], receipt["energy_kwh"]) == ("modelled", pytest.approx(0.12 + 0.25 * gpu)), name
        assert why in receipt["notes"][0]
    assert (await hub.get("report"))["total"]["metered_share"] == 0


@on_sqlite
async def test_an_adopted_job_is_metered_by_the_pods_that_its_operator_names(hub):
    await hub.add_team()
    (await adopt(hub, "a")).raise_for_status()
    hub.now, times = after(120), {"started_at": stamp(after(60)), "ended_at": stamp(after(120))}
    await sight(hub, "a", outcome="succeeded", pods=[pod("steady").model_dump(mode="json")], **times)
    assert (await settled(hub))["energy_kwh"] == pytest.approx(0.05)


@asynccontextmanager
async def answering(reply):
    """A server that gives that reply, or none. It yields its address, and the requests that it gets."""
    heard = []

    async def answer(reader, writer):
        heard.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(reply) if reply else await reader.read()
        writer.close()

    async with await asyncio.start_server(answer, LOOPBACK, 0) as server:
        yield f"{LOOPBACK}:{server.sockets[0].getsockname()[1]}", heard


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (b"", "gave no answer"),
        (b"HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n", "redirects are not followed"),
        (b"HTTP/1.1 200 OK\r\n\r\n<html>", "not Prometheus' API"),
        (b'HTTP/1.1 200 OK\r\n\r\n{"status": "success", "data": {"result": [{"values": 3}]}}', "not Prometheus' API"),
    ],
)
async def test_a_prometheus_that_is_slow_or_answers_nonsense_is_unreadable(reply, why):
    async with answering(reply) as (address, heard), client.connect(f"http://{address}", 60 if reply else 0.1) as asked:
        with pytest.raises(client.Unreadable, match=why):
            await asked.samples([client.Metric("m", "pod", "namespace")], [client.Life("ml", "a", 0, 9)], 99)
    assert len(heard) <= 1


@on_sqlite
async def test_a_prometheus_that_is_down_is_tried_again_for_a_day(hub, prometheus_url):
    down = f"http://{LOOPBACK}:{free_port()}"
    await change(hub, prometheus_url=down)
    await run(hub, pod("steady"))
    hub.now = after(150)
    await hub.record_once(lambda record: "could not be reached" in record["receipt"]["why_modelled"])
    [finding] = judge_meters(MeterList(**await hub.get("meters")).meters[0])
    assert (finding.status, "could not be reached" in finding.detail) == ("warning", True)
    await change(hub, prometheus_url=prometheus_url)
    assert (await settled(hub, at=300))["energy_basis"] == "metered"

    await change(hub, prometheus_url=down)
    await run(hub, pod("steady"), job_id="b")
    receipt = await settled(hub, "b", at=120 + 25 * 60)
    assert (receipt["energy_basis"], receipt["energy_kwh"]) == ("modelled", pytest.approx(0.12))


async def test_measured_watts_feed_the_estimates_of_their_series_and_the_doctor(hub):
    async def quoted(series):
        body = {"cpu": 4, "mem_gb": 8, "runtime_minutes": 60, "series": series, "home_cluster": "gb"}
        quote = (await hub.call("POST", "quote", body)).raise_for_status().json()
        return quote["estimated_co2_g"], quote["saved_g"]

    async def warnings():
        return [
            each.detail for each in judge_meters(MeterList(**await hub.get("meters")).meters[0]) if "far" in each.detail
        ]

    await run(hub, pod("steady"), series="nightly", runtime_minutes=60)
    await settled(hub)
    await hub.orders()  # or its cluster would count as abandoned by now, and be no baseline
    assert (await quoted("nightly"), await quoted("other")) == ((pytest.approx(5, rel=1e-4), 0), (pytest.approx(12), 0))
    assert await warnings() == ["its stated watts are far off: watt_cpu is 30 W, and 12.5 W were measured over 1 run"]
    await hub.submit("b", series="nightly", runtime_minutes=60)
    told = await eventually(
        lambda: [x for each in hub.engine.requests for x in getattr(each, "jobs", ()) if x.job_id == "b"]
    )
    assert told[0].watts_ratio == pytest.approx(50 / 120, rel=1e-4)

    await change(hub, watt_cpu=12.5)
    assert (await quoted("nightly"), await warnings()) == ((pytest.approx(5), 0), [])


@on_sqlite
async def test_a_login_is_used_and_kept_but_never_shown(hub, capfd):
    async with answering(b"HTTP/1.1 401 No\r\n\r\n") as (address, heard):
        record = await change(hub, prometheus_url=f"http://reader:s3cret%2F@{address}/prom/")
        assert record["prometheus_url"] == f"http://***@{address}/prom/"
        replies = [await hub.call("PUT", "clusters/gb", record), await hub.call("PATCH", "clusters/gb", {"pue": 2})]
        replies += [await hub.call("GET", path) for path in ("clusters", "fleet", "meters")]
    assert all(each.is_success for each in replies)
    assert heard[0].startswith("GET /prom/api/v1/query?")
    assert f"Basic {b64encode(b'reader:s3cret/').decode()}" in heard[0]
    for url in (f"reader:s3cret@{address}", f"http://a:1/s3cret@{address}", f"http://***@{address}/other", ["s3cret"]):
        replies.append(await hub.call("PATCH", "clusters/gb", {"prometheus_url": url}))
        assert refused(replies[-1]) == [("valid-value", "prometheus_url")]
    replies.append(await hub.call("POST", "clusters", {"prometheus_url": f"http://a:s3cret@{address}", "name": "x"}))
    await change(hub, prometheus_url=f"http://reader:s3cret2@{address}/prom/")
    replies += [await hub.call("GET", path) for path in ("report", "audit")]
    assert "/prom/ (changed)" in replies[-1].text
    assert "s3cret" not in "".join((*(each.text for each in replies), *capfd.readouterr()))
    assert (await hub.call("PATCH", "clusters/gb", {"prometheus_url": None}, await hub.add_team())).status_code == 403
