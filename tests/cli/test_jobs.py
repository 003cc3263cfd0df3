import signal
from datetime import timedelta

from lowtide.clock import utc_now
from lowtide.figures import stamp
from rigs.hub import PATIENCE_SECONDS, fresh_id
from rigs.waiting import until

FAR_OFF = "2099-01-01T00:00:00Z"


def test_run_prints_only_the_jobs_output_and_exits_with_its_code(up):
    outcome = up.run("run", "-e", "WHO=[bold]me", "--", "sh", "-c", 'echo "$WHO on $LOWTIDE_CLUSTER"; exit 3')

    assert (outcome.code, outcome.out) == (3, "[bold]me on clean\n")
    assert "Failed" in outcome.err
    assert "of CO2" in outcome.err


def test_run_with_json_prints_only_the_record_and_passes_arguments_to_no_shell(up):
    record = up.run("run", "--json", "--cluster", "dirty", "--", "echo", "$HOME; true", "--json").json()

    assert (record["status"]["phase"], record["status"]["cluster"]) == ("Completed", "dirty")
    assert up.hub.logs(record["job_id"]) == "$HOME; true --json\n"


def test_ctrl_c_cancels_the_job_that_run_waits_for(up):
    job_id = fresh_id("interrupted")
    run = up.spawn("run", "--id", job_id, "--", *up.held_command(job_id))
    until(lambda: run.out == "holding\n", PATIENCE_SECONDS)

    outcome = run.stop(signal.SIGINT)

    assert outcome.code == 130
    assert outcome.err.endswith(f"{job_id}: cancelled\n")
    assert up.hub.ended(job_id)["status"]["phase"] == "Cancelled"


def test_logs_follow_prints_each_line_once_as_it_comes(up):
    job_id = fresh_id("followed")
    up.hub.submit(job_id=job_id, command=up.held_command(job_id))
    follower = up.spawn("logs", job_id, "--follow")
    until(lambda: follower.out == "holding\n", PATIENCE_SECONDS)

    up.release(job_id)

    outcome = follower.wait()
    assert (outcome.code, outcome.out) == (0, "holding\nreleased\n")
    assert up.run("logs", job_id).out == outcome.out
    assert up.run("logs", job_id, "--json").json() == {"job_id": job_id, "logs": outcome.out}


def test_jobs_lists_the_newest_first_and_by_phase(up):
    done = up.hub.submit()
    up.hub.ended(done)
    waiting = up.hub.submit(not_before=FAR_OFF)

    rows = [line.split()[:2] for line in up.run("jobs", "--limit", "2").out.splitlines()]
    pending = up.run("jobs", "--phase", "pending", "--json").json()["appwrappers"]

    assert rows[2:4] == [[waiting, "Pending"], [done, "Completed"]]
    assert [record["job_id"] for record in pending] == [waiting]


def test_explain_gives_the_choice_the_alternative_the_receipt_and_the_history(up):
    job_id = up.hub.submit(cpu=4, deadline_minutes=180)
    up.hub.ended(job_id)

    text, document = up.run("explain", job_id).out, up.run("explain", job_id, "--json").json()

    assert text.startswith(f"{job_id} is Completed\n")
    assert all(part in text for part in ("clean at", "about 12 g", "Not chosen", "dirty", "60 g", "Receipt")), text
    events = [event["type"] for event in document["events"]]
    assert events[0] == "submitted"
    assert events.index("gate-opened") < events.index("ended")


def test_start_now_ends_the_wait(up):
    job_id = up.hub.submit(not_before=FAR_OFF)

    assert up.run("start-now", job_id, "--json").json()["job_id"] == job_id
    assert up.hub.ended(job_id)["status"]["phase"] == "Completed"


def test_a_cancelled_job_keeps_its_record_and_cannot_be_started(up):
    job_id = up.hub.submit(not_before=FAR_OFF)

    cancelled, hurried = up.run("cancel", job_id, "--json").json(), up.run("start-now", job_id)

    assert cancelled["status"]["phase"] == "Cancelled"
    assert hurried.code == 2
    assert job_id in hurried.err
    assert up.hub.job(job_id)["status"]["attempts"] == []
    assert "closed. Cancelled while waiting." in up.run("explain", job_id).out


def test_a_job_that_was_cancelled_before_its_start_shows_no_plan(up):
    job_id = up.hub.submit(not_before=stamp(utc_now() + timedelta(minutes=30)))
    until(lambda: up.hub.job(job_id)["spec"]["target_cluster"])
    assert "\n  Plan " in up.run("explain", job_id).out

    up.run("cancel", job_id)

    assert "\n  Plan " not in up.run("explain", job_id).out


def test_an_unknown_job_is_bad_input(up):
    outcome = up.run("explain", "nothing", "--json")

    assert (outcome.code, outcome.out) == (2, "")
    assert "No job is named 'nothing'" in outcome.err
