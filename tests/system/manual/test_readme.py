"""The README's first path. test_kueue.py and test_several_clusters.py follow the other two."""

import json
import re

import pytest

from rigs.reader import open_reader

PAGE = "README.md"
EXCUSED = {
    "Lowtide": "`make test` would run itself, and `make run` is run by test_first_job.py",
    "With Docker Compose": "it needs a Docker engine; tests/system/deploy runs its services as processes",
}


@pytest.mark.slow
def test_trying_it_leads_to_a_saving_and_curl_to_a_receipt():
    with open_reader(PAGE) as reader:
        reader.up("--demo")

        assert re.search(r"Completed\. .+ against a baseline of .+: saved", reader.run("Try it").err)

        replies = reader.run("With curl").out
        accepted, end = json.JSONDecoder().raw_decode(replies)
        ended = json.loads(replies[end:])
        assert (accepted["job_id"], ended["status"]["phase"]) == ("hello", "Completed")
        assert [run["watts"] for run in ended["receipt"]["runs"]] == [4.8]
