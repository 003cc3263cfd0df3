"""Every command of the README and of the start and how-to pages is run by a test in this folder.

A test module names its page in `PAGE`, or several in `PAGES`, and runs a block by passing its name, written out, to
a `Reader`'s `run`, `serve` or `start`. `EXCUSED` gives the reason for each block that cannot be run.
"""

import ast
from pathlib import Path

import pytest

from rigs.reader import CHECKOUT, commands_of

MANUAL = [
    str(page.relative_to(CHECKOUT))
    for pattern in ("README.md", "docs/start/*.md", "docs/how-to/*.md")
    for page in sorted(CHECKOUT.glob(pattern))
]
MODULES = [ast.parse(path.read_text()) for path in Path(__file__).parent.glob("test_*.py")]


def constant(module: ast.Module, name: str):
    assigned = (each for each in module.body if isinstance(each, ast.Assign))
    return next((ast.literal_eval(each.value) for each in assigned if ast.unparse(each.targets[0]) == name), None)


def pasted(module: ast.Module) -> set[str]:
    calls = (each for each in ast.walk(module) if isinstance(each, ast.Call) and isinstance(each.func, ast.Attribute))
    return {
        call.args[0].value
        for call in calls
        if call.func.attr in ("run", "serve", "start") and call.args and isinstance(call.args[0], ast.Constant)
    }


@pytest.mark.parametrize("page", MANUAL)
def test_every_block_is_run_or_has_a_reason_not_to_be(page):
    modules = [module for module in MODULES if page in (constant(module, "PAGES") or [constant(module, "PAGE")])]
    run = {name for module in modules for name in pasted(module)}
    excused = {name for module in modules for name, reason in (constant(module, "EXCUSED") or {}).items() if reason}

    assert commands_of(page).keys() - run == excused
