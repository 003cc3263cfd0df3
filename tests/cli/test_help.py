import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.core import TyperGroup

from lowtide import __version__
from lowtide_cli.main import app
from rigs.cli_reference import every_command, example_of, renewed
from rigs.hub import PATIENCE_SECONDS
from rigs.waiting import until

COMMANDS = {each.command_path: each.command for each in every_command()}
HEAVY = {"fastapi", "httpx", "numpy", "numba", "sqlalchemy", "pydantic", "structlog", "yaml", "kubernetes", "rich"}
COMPLETE = """
eval "$(_LOWTIDE_COMPLETE=source_bash lowtide)"
COMP_WORDS=(lowtide "$@"); COMP_CWORD=$#
$(complete -p lowtide | sed 's/.*-F //; s/ .*//') lowtide
echo "${COMPREPLY[@]}"
"""


def arguments_in(example):
    """Those of the `lowtide` call, wherever in a shell line it is."""
    call = example[example.index("lowtide ") :].partition(")")[0].partition("&&")[0]
    return shlex.split(call)[1:]


def parse(arguments):
    """The path of the command that would run. A usage error is raised."""
    context, command, name = None, typer.main.get_command(app), "lowtide"
    while True:
        context = command.make_context(name, list(arguments), parent=context)
        if not isinstance(command, TyperGroup) or not arguments or arguments[0].startswith("-"):
            return context.command_path
        name, command, arguments = command.resolve_command(context, arguments)


@pytest.mark.parametrize("path", COMMANDS)
def test_every_help_has_an_example_of_its_own_command_that_parses(path):
    assert parse(arguments_in(example_of(COMMANDS[path]))).startswith(path)


def test_the_reference_matches_the_commands():
    page = (Path(__file__).parents[2] / "docs/reference/cli.md").read_text()
    assert page == renewed(page), "Run `python -m rigs.cli_reference docs/reference/cli.md`"


def test_no_help_loads_a_heavy_module():
    script = """
import sys
from lowtide_cli.main import app
from rigs.cli_reference import every_command
for each in every_command():
    assert app([*each.command_path.split()[1:], "--help"], standalone_mode=False) == 0
print(*sys.modules, file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Example") >= len(COMMANDS)
    loaded = {name.partition(".")[0] for name in done.stderr.split()}
    assert loaded & HEAVY == set()
    assert {name for name in loaded if name.startswith("lowtide_")} == {"lowtide_cli"}


def test_the_version_does_without_rich_and_pydantic():
    command = [sys.executable, "-X", "importtime", "-m", "lowtide_cli", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"{__version__}\n"
    assert "rich.console" not in done.stderr
    assert "pydantic" not in done.stderr


def test_a_mistyped_command_gets_a_suggestion(alone):
    outcome = alone.run("docter")
    assert outcome.code == 2
    assert "'doctor'" in outcome.err


def offered_by_bash(fleet, *words):
    env = {name: str(value) for name, value in fleet.env.items()}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    done = subprocess.run(["bash", "-c", COMPLETE, "bash", *words], env=env, capture_output=True, text=True, timeout=60)
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["doc"], ["doctor"]),
        (["clusters", "un"], ["uncordon"]),
        (["submit", "--dea"], ["--deadline"]),
        (["explain", ""], []),
    ],
)
def test_bash_completes_commands_and_options_and_is_silent_with_no_hub(alone, words, offers):
    assert offered_by_bash(alone, *words) == offers


def test_bash_completes_job_ids(up):
    for job_id in ("tab-one", "tab-two", "not-tab-three"):
        up.hub.submit(job_id=job_id, command=["true"])
    offers = until(lambda: offered_by_bash(up, "logs", "tab-"), PATIENCE_SECONDS)  # none while the hub is slow
    assert sorted(offers) == ["tab-one", "tab-two"]
