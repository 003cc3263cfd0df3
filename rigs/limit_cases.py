"""Each limit on size, and a request of any size to try it with."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import httpx

from rigs.capped import SERVICE, Capped

MIB = 1 << 20


@dataclass(frozen=True)
class Case:
    name: str
    service: str
    route: str
    limit: int
    body: Callable[[int], bytes]
    status: int
    """Past the limit."""

    def send(self, capped: Capped, body: bytes) -> httpx.Response:
        fleet, (method, path) = capped.fleet, self.route.split()
        url = fleet.url("router-proxy" if self.service == "router" else self.service) + path
        pieces = (body[at : at + MIB] for at in range(0, len(body), MIB))  # sent chunked, so with no stated length
        return fleet.http.request(method, url, content=pieces, headers={"Authorization": f"Bearer {fleet.token}"})


def problem(jobs: int = 1, regions: int = 1, slots: int = 1) -> bytes:
    job = b'{"job_id":"%x","cpu":1,"mem_gb":1,"runtime_slots":1,"deadline_slot":1}'
    region = b'{"name":"%x","cpu":1e6,"mem_gb":1e6,"carbon":' + json.dumps([100] * slots).encode() + b"}"
    listed = (b",".join(each % number for number in range(count)) for each, count in ((job, jobs), (region, regions)))
    return b'{"jobs":[%b],"regions":[%b]}' % tuple(listed)


def empty_jobs(count: int) -> bytes:
    return b'{"regions":[],"jobs":[%b{}]}' % (b"{}," * (count - 1))


def nested(levels: int) -> bytes:
    return b"[" * levels + b"]" * levels


JOB = b'{"cpu": 1, "mem_gb": 1}'
CONFIG = b'{"scheduler": {"carbonTarget": "DEMO-SOLAR"}}'
SUBMIT, CONFIGURE, PLAN = "POST /hub/appwrappers", f"PUT /config/{SERVICE}", "POST /plan?time_limit=0.1"
ENGINE = "decision-engine"
CASES = (
    Case("a job's bytes", "hub", SUBMIT, MIB, JOB.ljust, 413),
    Case("a job's nesting", "hub", SUBMIT, 64, nested, 422),
    Case("a config's bytes", ENGINE, CONFIGURE, MIB, CONFIG.ljust, 413),
    Case("a config's nesting", ENGINE, CONFIGURE, 64, nested, 422),
    Case("a problem's bytes", ENGINE, PLAN, 64 * MIB, problem().ljust, 413),
    Case("a problem's jobs", ENGINE, PLAN, 100_000, empty_jobs, 422),
    Case("a problem's objects and lists", ENGINE, PLAN, 4 * MIB, lambda count: empty_jobs(count - 3), 413),
    Case("a problem's regions", ENGINE, PLAN, 100, lambda count: problem(regions=count), 422),
    Case("a problem's slots", ENGINE, PLAN, 4032, lambda count: problem(slots=count), 422),
    Case("a routed request's bytes", "router", "POST /", 8 * MIB, bytes, 413),
)
