"""The reference of every command, from its help. `python -m rigs.cli_reference docs/reference/cli.md` renews it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from lowtide_cli.main import app

HEADING = "\n## Commands\n"
"""What follows it in the page is generated."""
_EXAMPLE = re.compile(r"Example[^`\n]*: `([^`]+)`")


def every_command(name: str = "lowtide", command: Any = None, parent: Any = None) -> Iterator[Any]:
    """The context of each command and group, from the top down."""
    command = command or typer.main.get_command(app)
    yield (context := typer.Context(command, parent, name))
    if isinstance(command, TyperGroup):
        for each in command.list_commands(context):
            yield from every_command(each, command.resolve_command(context, [each])[1], context)


def example_of(command: Any) -> str:
    found = _EXAMPLE.search(command.help or "")
    return " ".join(found[1].split()) if found else ""


def renewed(page: str) -> str:
    return page.partition(HEADING)[0] + HEADING + "".join(map(_section, every_command()))


def _section(context: Any) -> str:
    command = context.command
    does = " ".join(command.help.partition("Example")[0].replace("\b", "").split())
    rows = [f"| `{_spelling(each)}` | {_meaning(each)} |\n" for each in command.params if each.name != "as_json"]
    table = "\n| Takes | Meaning |\n| --- | --- |\n" + "".join(rows) if rows else ""
    has_json = " Takes `--json`." if len(rows) < len(command.params) else ""
    return f"\n### {context.command_path}\n\n{does}{has_json}\n\n`{example_of(command)}`\n{table}"


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.name.upper() if parameter.required else f"[{parameter.name.upper()}]")
    return ", ".join((*parameter.opts, *parameter.secondary_opts)) + ("" if parameter.is_flag else " VALUE")


def _meaning(parameter: Any) -> str:
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    is_unsaid = default is None or default is False or default == ""
    is_required = parameter.required and parameter.param_type_name == "option"
    more = " Required." if is_required else "" if is_unsaid else f" Default: {default}."
    return f"{parameter.help or ''}{more}".replace("|", "\\|")


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(renewed(path.read_text()))
