"""Turns the options of a `set` command into a JSON merge patch."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

Unset = Annotated[
    list[str] | None,
    typer.Option(metavar="OPTION", help="Take one of these back to its default, as in --unset namespace. Repeatable."),
]

Change = tuple[str, object]
"""A field's path with dots, as in `quota.cpu`, and its new value. That is None if its option was not given."""


def patch_from(options: Mapping[str, Change], unset: Iterable[str] | None) -> dict[str, Any]:
    """`options` are by their flags' names. `unset` may name a flag or a field."""
    from lowtide.errors import suggest_one_of

    changes = {path: value for path, value in options.values() if value is not None}
    paths = {_spelt(path): path for path, _ in options.values()} | {flag: path for flag, (path, _) in options.items()}
    for name in dict.fromkeys(unset or ()):
        if not (path := paths.get(_spelt(name))):
            raise typer.BadParameter(f"{name!r} is no option. {suggest_one_of(name, options)}", param_hint="--unset")
        if changes.get(path) is not None:
            raise typer.BadParameter(f"{name} is both set and unset; give only one", param_hint="--unset")
        changes[path] = None
    if not changes:
        raise typer.BadParameter("say what to change; --help lists the options")
    patch: dict[str, Any] = {}
    for path, value in changes.items():
        outer, _, inner = path.partition(".")
        patch[outer] = patch.get(outer, {}) | {inner: value} if inner else value
    return patch


def _spelt(name: str) -> str:
    return name.lstrip("-").replace("_", "-")
