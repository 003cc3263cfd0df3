"""Every limit at its default, on real processes that would be killed or fail if they swelled or spun."""

import socket

import pytest

from rigs.capped import MOST_WAITING, open_capped
from rigs.limit_cases import CASES, MIB, empty_jobs
from rigs.ports import LOOPBACK
from rigs.target import response
from rigs.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def capped(rabbitmq):
    with rabbitmq.fresh_vhost() as amqp_url, open_capped(amqp_url) as capped:
        yield capped
        for [program] in capped.fleet.servers.values():
            assert "Traceback" not in program.err, program.err


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_limit_is_named_once_it_is_passed_and_not_before(capped, case):
    named = f"limit of {case.limit:,}"
    at, past = (case.send(capped, case.body(size)) for size in (case.limit, case.limit + 1))
    assert (past.status_code, named in past.json()["detail"]) == (case.status, True)
    assert at.status_code < 500
    assert named not in at.text


def test_a_routed_reply_may_be_larger_than_any_request(capped):
    capped.target.answers = [response(200, body=bytes(8 * MIB + 1))]
    reply = capped.fleet.http.get(capped.fleet.url("router-proxy"))
    assert (reply.status_code, len(reply.content)) == (200, 8 * MIB + 1)


def test_a_problem_that_would_swell_twentyfold_is_refused_unparsed(capped):
    [case] = (each for each in CASES if each.name == "a problem's objects and lists")
    assert case.send(capped, empty_jobs(21 * MIB)).status_code == 413


def test_a_body_that_says_it_is_too_large_is_not_waited_for(capped):
    head = f"POST /hub/appwrappers HTTP/1.1\r\nHost: hub\r\nAuthorization: Bearer {capped.fleet.token}\r\n"
    with socket.create_connection((LOOPBACK, capped.fleet.ports["hub"]), timeout=30) as connection:
        connection.sendall(f"{head}Content-Length: {MIB + 1}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_job_may_reach_past_the_horizon(capped):
    hub, month = capped.fleet.hub, 30 * 24 * 60
    hub.add_cluster("far", executor="kubernetes", carbon_intensity=100)
    for job_id in (hub.submit(deadline_minutes=12 * month), hub.submit(runtime_minutes=month)):
        assert hub.planned(job_id)["spec"]["target_cluster"] == "far"


def test_calls_past_a_full_queue_are_turned_away_and_those_in_it_time_out(capped):
    with capped.waiting_calls(MOST_WAITING) as waiting:
        until(lambda: capped.count_waiting() == MOST_WAITING)
        refused = capped.call().answer()
        assert (refused.status, b"limit of 10,000" in refused.body) == (503, True)
        assert int(refused.header("retry-after")) > 0
        answers = [call.answer() for call in waiting]
    assert {(each.status, b"limit of 60 s" in each.body) for each in answers} == {(504, True)}
