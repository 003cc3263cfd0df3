import asyncio
import os
import signal
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from lowtide.cache import Cache
from lowtide.carbon import Series, forecast_key
from lowtide.errors import Refusal, Unavailable
from lowtide.messages.carbon import ForecastChanged, ReadCarbon, Span
from lowtide.messages.planning import ImprovePlan, QuoteJob
from lowtide_decision_engine.bootstrap import running
from rigs.offline import offline_environment
from rigs.waiting import eventually, until
from tests.engine.engines import engine, has_metric
from tests.engine.snapshots import NOON, at, job, offer, update

FLEET = update(now=NOON, offers=(offer("a", zone="gb"),), jobs=(job(due=170),))
PROBLEM = {
    "regions": [{"name": "kr", "cpu": 14, "watt_cpu": 30, "pue": 1, "carbon": [350, 340, 330, 320, 310, 300]}],
    "jobs": [{"job_id": "a", "cpu": 2, "runtime_slots": 6}],
}


def write_carbon(path, *hourly):
    rows = (f"{at(60 * hour).isoformat()},{value}\n" for hour, value in enumerate(hourly))
    (draft := path.with_suffix(".draft")).write_text("datetime,GB\n" + "".join(rows))
    draft.replace(path)


@pytest.fixture
def carbon(tmp_path):
    write_carbon(path := tmp_path / "carbon.csv", 400, 100, 400)
    return path


async def planned_start(links):
    return (await links.bus.call(FLEET, seconds=30)).proposals[0].place.start


def worker_of(parent):
    """Its newest, since other tests may have left it one that they share."""
    if not Path("/proc/self").exists():
        pytest.skip("finds the worker through /proc")
    workers = [
        int(folder.name)
        for folder in Path("/proc").glob("[0-9]*")
        if "solver.worker" in about(folder.name, "cmdline") and f"PPid:\t{parent}\n" in about(folder.name, "status")
    ]
    assert workers, f"process {parent} has no worker"
    return max(workers, key=lambda pid: int(about(pid, "stat").rpartition(")")[2].split()[19]))  # when it started


def about(pid, name):
    """A process's `cmdline` is empty once it has ended."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


async def test_the_engine_answers_the_hub_and_caches_what_it_planned_on(carbon):
    async with engine(carbon=carbon) as (links, http):
        assert await planned_start(links) == at(60)
        read = await links.bus.call(ReadCarbon(spans=(Span(zone="gb", start=at(30), end=at(90)),)), seconds=30)
        assert read.series[0].mean(at(30), at(90)) == 250
        cached = await eventually(lambda: links.cache.get(forecast_key("gb"), Series))
        assert cached.start <= NOON - timedelta(days=1) < NOON + timedelta(days=7) <= cached.end
        assert cached.mean(at(60), at(120)) == 100
        assert await has_metric(http, 'lowtide_planned_jobs{outcome="placed"} 1.0')
        assert await has_metric(http, 'lowtide_carbon_intensity_g_per_kwh{zone="gb"} 400.0')
    with pytest.raises(Unavailable):
        await links.bus.call(FLEET, seconds=0.1)


async def test_the_api_plans_and_forecasts_behind_the_token(carbon):
    async with engine(carbon=carbon, max_problem_bytes=1000) as (_, http):
        assert (await http.post("/plan", json=PROBLEM)).json()["objective_g"] == 9.75
        refused = await http.post("/plan", json={**PROBLEM, "slot_minutes": -1})
        assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "slot_minutes")
        assert (await http.post("/plan", content=b" " * 1001)).status_code == 413

        forecast = (await http.get("/forecast/gb", params={"hours": 2})).json()
        assert (forecast["zone"], forecast["source"], forecast["synthetic"]) == ("GB", "file:carbon.csv", False)
        assert forecast["zones"]["gb"][1:] == [{"time": "2030-01-01T13:00:00Z", "value": 100}]
        assert (await http.get("/forecast/DEMO-WIND")).json()["synthetic"]
        assert (await http.get("/forecast/XX")).status_code == 404

        del http.headers["Authorization"]
        answers = [await http.get(path) for path in ("/readyz", "/openapi.json", "/forecast/GB")]
        assert [each.status_code for each in (*answers, await http.post("/plan"))] == [200, 200, 401, 401]


async def test_a_changed_file_is_announced_and_a_broken_one_ignored(carbon):
    async with engine(carbon=carbon) as (links, http):
        heard = asyncio.Queue()
        await links.bus.subscribe("test", [ForecastChanged], heard.put)
        write_carbon(carbon, 400, 300, 50)
        assert (await asyncio.wait_for(heard.get(), 30)).zones == ("GB",)
        assert await planned_start(links) == at(120)
        write_carbon(carbon, 400, "oops", 400)
        await eventually(lambda: has_metric(http, 'lowtide_carbon_reloads_total{outcome="refused"} 1.0'))
        assert await planned_start(links) == at(120)


async def test_a_bad_carbon_file_stops_the_engine_from_starting(tmp_path):
    with pytest.raises(Refusal, match=r"missing\.csv: cannot be read"):
        async with engine(carbon=tmp_path / "missing.csv"):
            pass


class BrokenShelf:
    async def put(self, *_):
        raise Unavailable("the cache is down")

    get = check = claim = put


async def test_plans_survive_a_cache_outage_and_the_death_of_the_solver(carbon):
    async with engine(Cache(BrokenShelf()), carbon=carbon) as (links, http):
        assert await planned_start(links) == at(60)
        os.kill(worker_of(os.getpid()), signal.SIGKILL)
        await eventually(lambda: has_metric(http, "lowtide_solver_restarts_total 1.0"))
        assert await planned_start(links) == at(60)


async def test_neither_a_new_job_nor_a_quote_waits_behind_a_solve(carbon):
    async with engine(carbon=carbon) as (links, _):
        os.kill(worker := worker_of(os.getpid()), signal.SIGSTOP)
        assert await planned_start(links) == at(60)
        solving = asyncio.create_task(links.bus.call(ImprovePlan(), seconds=30))
        quote = await links.bus.call(QuoteJob(now=NOON, offers=FLEET.offers, job=FLEET.jobs[0]), seconds=30)
        assert (quote.place.start, solving.done()) == (at(70), False)
        os.kill(worker, signal.SIGCONT)
        await solving


async def test_a_cursor_serves_once(carbon):
    async with engine(carbon=carbon) as (links, _):
        first = await links.bus.call(FLEET, seconds=30)
        following = update(FLEET.offers, cursor=first.cursor)
        assert (await links.bus.call(following, seconds=30, address=first.address)).cursor
        assert (await links.bus.call(following, seconds=30)).cursor is None


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_the_solver_ends_quietly_with_its_engine(tmp_path, signal_number):
    errors, script = tmp_path / "stderr", Path(__file__).with_name("idle_engine.py")
    env = {**offline_environment(), "LOWTIDE_DATA_DIR": str(tmp_path)}
    with (
        errors.open("w") as log,
        subprocess.Popen(
            [sys.executable, script], env=env, stdout=subprocess.PIPE, stderr=log, process_group=0
        ) as process,
    ):
        process.stdout.readline()
        worker = worker_of(process.pid)
        os.killpg(process.pid, signal_number)
    until(lambda: not about(worker, "cmdline"))
    assert errors.read_text() == ""


def test_the_engines_own_process_loads_no_solver_library():
    code = f"import sys, {running.__module__}; print(*{{'numba', 'ortools', 'scipy'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
