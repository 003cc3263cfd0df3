import pytest

from rigs.reader import open_reader

PAGE = "docs/how-to/python.md"
EXCUSED = {"Install the client": "tests/system/e2e/test_install.py installs it, and needs pip's index to do so"}

pytestmark = pytest.mark.slow


def test_a_program_finds_the_demo_and_runs_jobs_on_it():
    with open_reader(PAGE) as reader:
        reader.up("--demo")
        *_, phase, output, co2_g = reader.run("Run a job").out.split()
        assert (phase, output, float(co2_g) > 0) == ("Completed", "hello", True)
        assert reader.run("Run many with asyncio").out.split() == ["Completed"] * 3
