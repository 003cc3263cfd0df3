"""The whole fleet at work while faults strike it. The seed fixes the script, though not the timing of the services."""

import os
import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rigs.hub import PATIENCE_SECONDS
from rigs.waiting import until
from tests.faults.clients import routed_traffic, submit_in_batches, submit_over
from tests.faults.evidence import cut_backlog_short, gather
from tests.faults.faults import FAULTS
from tests.faults.history import History, Outage
from tests.faults.pausing import broken_by_pauses, run_until_one_is_paused
from tests.faults.promises import broken_promises, late_ends, peak_cpus
from tests.faults.script import BACKLOG, STEP, Act, Script, full_script, short_script
from tests.faults.stage import Servers, Stage, open_stage

JOBS_A_SECOND = 7
MOST_UNFINISHED = 70


def test_every_promise_holds_through_a_few_faults(postgres, rabbitmq, redis_server):
    check(Servers(postgres, rabbitmq, redis_server), short_script(int(os.environ.get("SEED") or 1)))


@pytest.mark.faults
@pytest.mark.timeout(1800)
def test_every_promise_holds_through_every_fault(postgres, rabbitmq, redis_server, control_planes, kube_namespace):
    script = full_script(int(os.environ.get("SEED") or secrets.randbelow(100_000)), int(os.environ.get("JOBS") or 0))
    servers = Servers(postgres, rabbitmq, redis_server, control_planes["c1"], kube_namespace)
    check(servers, script, drain_seconds=float(os.environ.get("DRAIN") or 30))


def test_a_seed_gives_the_same_script_every_time():
    assert full_script(7) == full_script(7)
    assert full_script(7).acts != full_script(8).acts
    assert len({work.job_id for work in full_script(7).jobs if not work.on_kubernetes}) == 1090


def test_a_backlog_makes_up_the_number_of_jobs_and_leaves_the_faults_as_they_were():
    script = full_script(7, jobs=10_000)
    assert len({work.job_id for work in script.jobs}) == 10_000
    assert script.acts == full_script(7).acts


def check(servers: Servers, script: Script, drain_seconds: float | None = None) -> None:
    print(f"\nSEED={script.seed}, with {'one spool' if script.shares_spool else 'a spool for each dispatcher'}.")
    with open_stage(servers, script) as stage, ThreadPoolExecutor(3) as users:
        pausing = users.submit(run_until_one_is_paused, stage)
        with routed_traffic(stage):
            submit_in_batches(stage, script.pipeline)
            batches = users.submit(submit_in_batches, stage, script.backlog)
            for act in script.acts:
                let_stream_catch_up(stage)
                span_seconds = max(len(act.jobs) / JOBS_A_SECOND, act.lead_seconds + act.seconds + 1)
                submitting = users.submit(submit_over, stage, act.jobs, span_seconds)
                play(stage, act)
                submitting.result()
            batches.result()
        paused = pausing.result()
        began = time.monotonic()
        if drain_seconds is not None:
            cut_backlog_short(stage, drain_seconds)
        gather(stage)
        broken = list(broken_by_pauses(stage, paused))
        print(f"The last jobs ended and all were checked {time.monotonic() - began:.0f} s after the last fault.")
    history = stage.history
    print(summary(history))
    broken += [f"{promise}: {line}" for promise, lines in broken_promises(history).items() for line in lines[:10]]
    assert not broken, "\n".join((f"with SEED={script.seed}", *broken))
    assert len(history.accepted) == len(script.jobs)
    assert history.served
    assert {stream.is_whole for stream in history.streams} == {True, False}


def let_stream_catch_up(stage: Stage) -> None:
    """Wait until few of the acts' jobs are unfinished.

    On a slow machine, jobs would otherwise be late merely because more arrive than it can run.
    """
    others = BACKLOG, STEP  # steps follow each other all through the faults
    accepted = sum(not job_id.startswith(others) for job_id in list(stage.history.accepted))

    def has_caught_up() -> bool:
        return accepted - (stage.count_ended() - sum(map(stage.count_ended, others))) <= MOST_UNFINISHED

    until(has_caught_up, PATIENCE_SECONDS, "the acts' jobs to end")


def play(stage: Stage, act: Act) -> None:
    time.sleep(act.lead_seconds)
    start = time.time()
    with FAULTS[act.fault](stage, act):
        time.sleep(max(0, start + act.seconds - time.time()))
    stage.fleet.start()
    stage.history.outages.append(Outage(act.fault, act.victim, start, time.time()))
    print(
        f"{time.strftime('%X', time.gmtime(start))} {act}: ready after {time.time() - start:.1f} s;",
        f"{len(stage.history.accepted)} accepted, {stage.count_ended()} ended",
    )


def summary(history: History) -> str:
    late = [seconds for _, seconds in late_ends(history)]
    refusals = [answer.seconds for answer in history.answers if answer.status == 503]
    return (
        f"{len(history.accepted)} jobs, {len(history.cancelled)} of them cancelled; "
        f"{len(history.restored)} held by a restore; "
        f"{len(late)} late, by at most {max(late, default=0):.1f} s; "
        f"peak CPUs {dict(peak_cpus(history))}; ledger {history.ledger_requests} of {len(history.served)}; "
        f"{sum(stream.is_whole for stream in history.streams)} of {len(history.streams)} streams whole; "
        f"slowest of {len(refusals)} 503s {max(refusals, default=0):.2f} s."
    )
