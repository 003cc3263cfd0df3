import json

from lowtide_cli.batches import batches_of, how_far
from lowtide_cli.job_files import JobFile
from rigs.fleet import open_fleet
from rigs.hub import fresh_id

JOB = {"cpu": 1, "mem_gb": 1}


def test_each_job_of_a_list_has_its_own_result_and_the_good_ones_are_stored_once(up):
    first, bad, last = (fresh_id("batch") for _ in range(3))
    deep = json.loads("[" * 62 + "]" * 62)  # passes in the file, and has the hub refuse its batch as a whole
    bodies = [JOB | {"job_id": first}, JOB | {"job_id": bad, "cpu": 17}, JOB | {"env": deep}, JOB | {"job_id": last}]
    up.write("jobs.json", json.dumps(bodies))
    before = len(up.hub.jobs())

    tried = up.run("submit", "jobs.json", "--dry-run")
    assert (tried.code, len(up.hub.jobs())) == (2, before)
    assert "2 would be submitted, 0 already there, 2 refused" in tried.out
    sent, again = up.run("submit", "jobs.json", "--json"), up.run("submit", "jobs.json")

    results = [(each["job_id"], "errors" in each) for each in json.loads(sent.out)]
    assert results == [(first, False), (bad, True), (None, True), (last, False)]
    assert (sent.code, len(up.hub.jobs())) == (2, before + 2)
    assert "lowtide: jobs.json: [1].cpu: " in sent.err
    assert "0 submitted, 2 already there, 2 refused" in again.out


def test_batches_are_bounded_by_count_and_by_bytes():
    large = {"env": {"A": "a" * 600_000}}

    assert batch_sizes([JOB] * 1001) == [500, 500, 1]
    assert batch_sizes([large, JOB, large, large]) == [2, 1, 1]


def test_an_interrupted_list_says_how_far_it_got_and_whether_to_run_it_again(alone):
    outcome = alone.run("submit", "-", stdin=json.dumps([JOB | {"job_id": "a"}, JOB | {"job_id": "b"}]))

    assert outcome.code == 1
    assert all(part in outcome.err for part in ("Stopped after 0 of 2 jobs", "safe to run this again", "No hub"))
    assert "could submit 1,000 twice" in how_far(JobFile("jobs.json", [JOB] * 2000, is_list=True), 500)


def test_a_full_queue_is_said_once_and_is_no_fault_of_the_input():
    with open_fleet(LOWTIDE_MAX_WAITING_JOBS="2") as fleet:
        up = fleet.define_up().start()
        up.hub.add_cluster("clean", carbon_intensity=100)
        later = JOB | {"not_before": "2999-01-01T00:00:00Z"}
        many = up.run("submit", "-", stdin=json.dumps([later] * 50))
        one = up.run("submit", "-", stdin=json.dumps(later))

    assert (many.code, one.code) == (1, 1)
    assert many.err.count("The queue is full") == one.err.count("LOWTIDE_MAX_WAITING_JOBS") == 1
    assert "48 were not taken, the first at [2]" in many.err
    assert "2 submitted, 0 already there, 48 refused" in many.out


def batch_sizes(bodies):
    return [sum(map(len, batch)) for batch in batches_of(JobFile("jobs.json", bodies, is_list=True))]


def test_a_pipeline_s_steps_go_in_one_batch_wherever_they_are_in_the_file():
    bodies = [JOB | {"job_id": "b", "after": ["a"]}, *[JOB] * 600, JOB | {"job_id": "a"}]

    first, _ = batches_of(JobFile("jobs.json", bodies, is_list=True))

    assert first[0] == [0, 601]
    assert batch_sizes(bodies) == [500, 102]
