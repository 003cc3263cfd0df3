"""The demo's narration."""

import time

from lowtide.messages.jobs import JobEvent
from lowtide_cli.demo.tour import narrate
from tests.hub.makers import NOON


def test_the_demo_tells_the_time_in_utc_whatever_the_local_zone(monkeypatch, capsys):
    try:
        monkeypatch.setenv("TZ", "JST-9")
        time.tzset()
        narrate(JobEvent(job_id="a", at=NOON, message=""), "runs", "cyan", "on gb")
    finally:
        monkeypatch.undo()
        time.tzset()
    assert capsys.readouterr().out.startswith("12:00:00 UTC a")
