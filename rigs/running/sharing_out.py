"""Which worker runs which file, under `--dist loadfile`."""

import pytest
from xdist.scheduler import LoadFileScheduling
from xdist.workermanage import WorkerController

TOGETHER = {"tests/dispatcher/": "kubernetes", "tests/router/": "rabbitmq", "tests/shared/bus/": "rabbitmq"}
"""Folders that go to one worker, since each worker starts servers of its own, and these take long to start."""
FIRST = (*TOGETHER.values(), "tests/faults/", "tests/system/", "tests/operator/", "tests/cli/", "tests/hub/")
"""Where the long files are. The short ones come last, so that the workers end together."""


class LongestFirst(LoadFileScheduling):
    def _split_scope(self, nodeid: str) -> str:
        file = super()._split_scope(nodeid)
        return next((server for folder, server in TOGETHER.items() if file.startswith(folder)), file)

    def _assign_work_unit(self, node: WorkerController) -> None:
        self.workqueue.move_to_end(min(self.workqueue, key=_rank), last=False)
        super()._assign_work_unit(node)


def _rank(unit: str) -> int:
    return next((rank for rank, start in enumerate(FIRST) if unit.startswith(start)), len(FIRST))


def pytest_xdist_make_scheduler(config: pytest.Config, log: object) -> LongestFirst | None:
    return LongestFirst(config, log) if config.getvalue("dist") == "loadfile" else None
