"""`lowtide groups` and `lowtide folders`, which are alike in all but their fields."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

import typer

from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson
from lowtide_cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from lowtide.api.catalog import Folder, ScalingGroup
    from lowtide.client import Client

E = TypeVar("E")


@dataclass(frozen=True)
class _Kind(Generic[E]):
    command: str
    noun: str
    columns: Mapping[str, Callable[[E], str]]
    entries: Callable[["Client"], list[E]]
    apply: Callable[["Client", Any], E]
    remove: Callable[["Client", str], None]

    @property
    def key(self) -> str:
        return f"{self.noun.replace(' ', '_')}s"


def _commands(kind: _Kind[E]) -> typer.Typer:
    app = typer.Typer()

    def described(does: str, example: str) -> str:
        return f"{does}\n\nExample: `lowtide {kind.command} {example}`"

    @app.callback(invoke_without_command=True, help=described(f"List, apply and remove {kind.noun}s.", "list"))
    def entries(context: typer.Context, as_json: AsJson = False) -> None:
        if context.invoked_subcommand is None:
            list_entries(as_json)

    @app.command("list", help=described(f"List {kind.noun}s.", "list --json"))
    def list_entries(as_json: AsJson = False) -> None:
        _show(kind, kind.entries(connect()), as_json)

    @app.command(help=described(f"Add or replace each {kind.noun} in a file.", f"apply {kind.command}.yaml"))
    def apply(
        file: Annotated[Path, typer.Argument(help="One or a list, in JSON or YAML; `-` is standard input.")],
        as_json: AsJson = False,
    ) -> None:
        _apply(kind, file, as_json)

    @app.command(help=described(f"Remove a {kind.noun}.", "remove research"))
    def remove(name: Annotated[str, typer.Argument(help="Its name.")], as_json: AsJson = False) -> None:
        kind.remove(connect(), name)
        print_json({"removed": name}) if as_json else say(name, "removed")

    return app


def _apply(kind: _Kind[E], file: Path, as_json: bool) -> None:
    """Entries that are sound are stored, even if others are refused."""
    from lowtide.errors import Fault, Refusal
    from lowtide.files.text import name_of
    from lowtide_cli.job_files import at_index

    entries, hub = _read(kind, file), connect()
    stored, faults = [], list[Fault]()
    for index, entry in enumerate(entries):
        try:
            stored.append(kind.apply(hub, entry))
        except Refusal as refusal:
            faults += at_index(index, refusal.faults) if len(entries) > 1 else refusal.faults
    if stored:
        _show(kind, stored, as_json)
    if faults:
        raise Refusal(*faults, source=name_of(file))


def _read(kind: _Kind[E], file: Path) -> list[Any]:
    """What `list --json` printed can be applied as it is."""
    from lowtide.errors import Refusal
    from lowtide.files.documents import read_documents
    from lowtide.files.text import name_of

    documents = [each.get(kind.key, each) if isinstance(each, dict) else each for each in read_documents(file)]
    if entries := [entry for each in documents if each for entry in (each if isinstance(each, list) else [each])]:
        return entries
    raise Refusal.of("required", "", f"holds no {kind.noun}", 'Write one as in {"name": "a"}', source=name_of(file))


def _show(kind: _Kind[E], entries: list[E], as_json: bool) -> None:
    if as_json:
        print_json({kind.key: entries})
    elif entries:
        print_table(kind.columns, ([cell(entry) for cell in kind.columns.values()] for entry in entries))
    else:
        say(f"No {kind.noun}s. Add one with `lowtide {kind.command} apply`.")


def _names(field: str) -> Callable[[object], str]:
    return lambda entry: "all" if (names := getattr(entry, field)) is None else ", ".join(names) or "none"


def _source(folder: "Folder") -> str:
    source = f"host path {folder.host_path}" if folder.host_path else f"claim {folder.claim or folder.name}"
    return f"{source}, under {folder.sub_path}" if folder.sub_path else source


_GROUP_COLUMNS: dict[str, Callable[["ScalingGroup"], str]] = {
    "Group": lambda group: group.name + ("" if group.active else " (inactive)"),
    **{field.capitalize(): _names(field) for field in ("clusters", "teams", "domains", "images", "folders")},
    "Overhead": lambda group: f"{group.overhead_percent:g}%",
}
_FOLDER_COLUMNS: dict[str, Callable[["Folder"], str]] = {
    "Folder": lambda folder: folder.name,
    "Source": _source,
    "Mode": lambda folder: folder.mode,
    "Teams": _names("teams"),
}

groups = _commands(
    _Kind(
        "groups",
        "scaling group",
        _GROUP_COLUMNS,
        entries=lambda hub: hub.scaling_groups(),
        apply=lambda hub, fields: hub.apply_scaling_group(fields),
        remove=lambda hub, name: hub.remove_scaling_group(name),
    )
)
folders = _commands(
    _Kind(
        "folders",
        "folder",
        _FOLDER_COLUMNS,
        entries=lambda hub: hub.folders(),
        apply=lambda hub, fields: hub.apply_folder(fields),
        remove=lambda hub, name: hub.remove_folder(name),
    )
)
