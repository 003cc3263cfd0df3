import re

import pytest

from rigs.reader import open_reader

PAGE = "docs/how-to/replay.md"


@pytest.mark.slow
def test_a_reader_replays_a_trace_slurms_accounts_and_a_routed_service():
    with open_reader(PAGE) as reader:
        assert re.search(r"would have saved [1-9].+ 0 of 40 jobs late", reader.run("Replay jobs").out)
        assert "<svg" in (reader.fleet.folder / "report.html").read_text()
        assert re.search(
            r"would have saved [1-9].+ 0 of 14 jobs late", reader.run("Start from Slurm or Kubernetes").out
        )
        assert "Following the grid is worth +" in reader.run("Replay traffic").out
