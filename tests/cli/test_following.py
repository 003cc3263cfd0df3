"""What a follower prints of a log that it fetches again and again."""

import pytest

from lowtide.client import Client
from lowtide.messages.runs import LOG_TAIL_BYTES
from lowtide_cli.following import follow_job, unseen
from lowtide_dispatcher.logs import joined_logs
from rigs.hub import PATIENCE_SECONDS

TALK = b"".join(b"step %d\n" % number for number in range(1000))
LONG = b"".join(b"%d\n" % number for number in range(400_000))
ALIKE = b"still here\n" * 200_000


@pytest.mark.parametrize(
    ("before", "now", "printed"),
    [
        ([b"a\n"], [b"a\nb"], "b"),
        ([b"[INFO] a\n"], [b"[INFO] a\n[WARN] b\n[INFO] c\n"], "[WARN] b\n[INFO] c\n"),
        ([TALK], [TALK[100:] + b"end\n"], "end\n"),
        ([b"a\n", b"b\n"], [b"a\nc\n", b"b\nd\n"], "[0] c\n[1] d\n"),
        ([b"a\n", TALK], [b"a\nERROR\n", TALK], "[0] ERROR\n"),
        ([b"", b"b\n"], [b"a\n", b"b\n"], "[0] a\n"),
        ([b"half", b"b\n"], [b"half done\n", b"b\n"], "[0]  done\n"),
    ],
)
def test_each_line_is_printed_once(before, now, printed):
    assert unseen(joined_logs(before), joined_logs(now)) == printed


class ScriptedHub:
    """Shows a job's parts with these outputs, one look after another. At the last look the job has ended."""

    def __init__(self, ended, looks):
        self.team, self._ended, self._looks, self._outputs = None, ended, list(looks), []

    def get(self, *_path, **_query):
        self._outputs, status = self._looks.pop(0), self._ended["status"]
        if self._looks:
            attempts = [status["attempts"][0] | {"ended_at": None}]
            status = status | {"phase": "Running", "completion_time": None, "attempts": attempts}
        return self._ended | {"status": status}

    def logs(self, _job_id, _attempt):
        return joined_logs(self._outputs)


@pytest.fixture(scope="module")
def ended(shared_up):
    shared_up.hub.add_cluster("here", carbon_intensity=100)
    with Client(shared_up.url("hub"), shared_up.token) as hub:
        job = hub.wait(hub.submit(cpu=1, mem_gb=1, runtime_minutes=0.1, command=["true"]), PATIENCE_SECONDS)
        return hub.get("appwrappers", job.job_id)


@pytest.mark.parametrize(
    ("looks", "printed"),
    [
        ([[b"a\ncaf\xc3"], [b"a\ncaf\xc3\xa9\n"]], "a\ncafé\n"),
        ([[b"a\n\xe2\x96", b"b\n"], [b"a\n\xe2\x96\x88\n", b"b\n"]], "[0] a\n[0] \n[1] b\n[0] █\n"),
        ([[b"a\xff"], [b"a\xff"]], "a\N{REPLACEMENT CHARACTER}"),
    ],
)
def test_a_character_that_is_half_written_repeats_no_output(ended, capsys, looks, printed):
    follow_job(ScriptedHub(ended, looks), "job", show_output=True)
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize(
    ("looks", "is_whole"),
    [
        pytest.param([[LONG]], False, id="the start is gone"),
        pytest.param([[LONG[:100]], [LONG], [LONG + LONG]], False, id="the middle is gone"),
        pytest.param([[ALIKE[:9900]], [ALIKE]], False, id="lines that are alike hide how many are gone"),
        pytest.param([[b"a\n", LONG]], False, id="one part's start is gone"),
        pytest.param([[LONG[: LOG_TAIL_BYTES // 2]]], True, id="it fits"),
        pytest.param([[LONG[:end]] for end in range(700_000, 3_000_000, 700_000)], True, id="it is kept up with"),
    ],
)
def test_output_with_a_gap_does_not_pass_as_whole(ended, capsys, looks, is_whole):
    follow_job(ScriptedHub(ended, looks), "job", show_output=True)
    printed, said = capsys.readouterr()
    assert (printed.encode() == looks[-1][0], said.count("may be missing")) == (is_whole, int(not is_whole))
