import json
import sys

from rigs.hub import fresh_id, seconds

JOB = {"cpu": 1, "mem_gb": 1, "runtime_minutes": 0.05}


def test_a_file_s_steps_run_in_order_and_a_retry_takes_up_those_that_a_failure_ended(up, tmp_path):
    first, second = fresh_id("first"), fresh_id("second")
    fails_once = [
        sys.executable,
        "-c",
        "import os, sys; sys.exit(0 if os.path.isdir(p := sys.argv[1]) else os.mkdir(p) or 3)",
    ]
    steps = [
        JOB | {"job_id": second, "after": [first], "command": ["true"]},
        JOB | {"job_id": first, "command": [*fails_once, str(tmp_path / "tried")]},
    ]

    assert up.run("submit", "-", stdin=json.dumps(steps)).code == 0
    assert up.hub.ended(second)["status"]["message"] == f"Not run, because the step '{first}' failed."
    assert up.run("retry", first).code == 0

    later, earlier = up.hub.ended(second)["status"], up.hub.job(first)["status"]
    assert (earlier["phase"], later["phase"]) == ("Completed", "Completed")
    assert seconds(earlier["completion_time"]) <= seconds(later["start_time"])


def test_a_file_with_an_unknown_id_stores_none_of_its_jobs(up):
    names = [fresh_id("step") for _ in range(3)]
    steps = [
        JOB | {"job_id": name, "after": after} for name, after in zip(names, ([], names[:1], ["typo"]), strict=True)
    ]

    outcome = up.run("submit", "-", stdin=json.dumps(steps))

    assert (outcome.code, "[2].after: names 'typo'" in outcome.err) == (2, True)
    assert not {record["job_id"] for record in up.hub.jobs()} & set(names)
    tried = up.run("submit", "-", "--dry-run", stdin=json.dumps([*steps, JOB]))
    assert (tried.code, tried.out, tried.err) == (2, "", outcome.err)
    sound = up.run("submit", "-", "--dry-run", stdin=json.dumps(steps[:2]))
    assert (sound.code, "2 would be submitted" in sound.out) == (0, True)
    assert not {record["job_id"] for record in up.hub.jobs()} & set(names)


def test_each_step_of_a_file_is_quoted_from_the_end_of_those_before_it(up):
    steps = [JOB | {"job_id": "b", "after": ["a"], "deadline_minutes": 60}, JOB | {"job_id": "a"}]

    later, earlier = up.run("quote", "-", "--json", stdin=json.dumps(steps)).json()

    assert seconds(earlier["end"]) <= seconds(later["start"])
