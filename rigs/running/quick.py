"""`pytest -p rigs.running.quick` runs the tests that need nothing but Python's own process.

No test has to say whether it is one. It is skipped at the moment that it, or a fixture, reaches for anything more.
"""

import signal
import sys
from collections.abc import Generator, Iterator
from typing import NoReturn

import pytest

from lowtide.service.links import Links
from rigs import conda

UNWIND_SECONDS = 2
NEEDS = {
    **dict.fromkeys(("subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system"), "another process"),
    **dict.fromkeys(("socket.bind", "socket.connect"), "a socket"),
    "sqlite3.connect": "a database",
}
"""By the audit event that Python raises before it does the thing."""

_refused: list[str] = []


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    """Leave out what is long by its nature: property tests, further seeds, and fixtures so costly as to be shared."""
    first_seeds: dict[object, object] = {}

    def is_long(item: pytest.Function) -> bool:
        if hasattr(item, "callspec") and "seed" in item.callspec.params:
            seed = item.callspec.params["seed"]
            if seed != first_seeds.setdefault(item.function, seed):
                return True
        fixtures = (each[-1] for each in item._fixtureinfo.name2fixturedefs.values())
        shares = any(each.scope != "function" and each.func.__module__.startswith("tests.") for each in fixtures)
        return shares or hasattr(item.function, "hypothesis")

    long = set(filter(is_long, items))
    config.hook.pytest_deselected(items=list(long))
    items[:] = [item for item in items if item not in long]


def _refuse(need: str) -> NoReturn:
    """A thread or a task may keep the skip to itself, so the test's time limit is brought forward too."""
    _refused.append(need)
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        signal.setitimer(signal.ITIMER_REAL, UNWIND_SECONDS)
    pytest.skip(f"needs {need}")


@pytest.fixture(scope="session", autouse=True)
def _nothing_more() -> Iterator[None]:
    watched = dict(NEEDS)
    sys.addaudithook(lambda event, _: event in watched and _refuse(watched[event]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Links, "__init__", lambda *_, **__: _refuse("a running service"))
        patch.setattr(conda, "_install", lambda *_: _refuse("a download"))
        yield
    watched.clear()  # a hook cannot be removed


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """However a test ends once it was refused something, it has shown nothing."""
    report = yield
    if _refused:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if report.failed or report.when == "call":
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, f"needs {_refused[0]}")
        if report.when == "teardown":
            _refused.clear()
    return report
