import json

import pytest

from rigs.reader import open_reader

PAGE = "README.md"
EXCUSED = {
    "Lowtide": "`make test` would run itself, and `make run` is the tutorial's first block",
    "With Docker Compose": "it needs a Docker engine; tests/system/deploy runs its services as processes",
}


@pytest.fixture
def reader():
    with open_reader(PAGE) as reader:
        reader.instead["--context prod-london"] = "--local"
        yield reader


@pytest.mark.slow
def test_the_readme_leads_from_a_cluster_of_ones_own_to_receipts_and_a_replay(reader):
    """The cluster is a local one, and its carbon service is down, so nothing has a reason to wait."""
    server = reader.serve("With your own clusters")
    hub = reader.fleet.hub

    added = reader.run("With your own clusters 2").out
    [job_id] = [job["job_id"] for job in hub.jobs()]
    assert all(word in added for word in ("london", "Baseline", job_id))
    hub.once(job_id, lambda job: job["receipt"], "its receipt")
    assert hub.logs(job_id) == "running on london\n"

    replies = reader.run("With curl").out
    accepted, end = json.JSONDecoder().raw_decode(replies)
    ended = json.loads(replies[end:])
    assert (accepted["job_id"], ended["status"]["phase"]) == ("hello", "Completed")
    assert [run["watts"] for run in ended["receipt"]["runs"]] == [4.8]

    assert server.stop().code == 0
    assert "%" in reader.run("What it saves").out
    assert "<svg" in (reader.fleet.folder / "replay.html").read_text()
