"""A file of named things, such as clusters or teams, each written as for the REST API."""

from pathlib import Path
from typing import TypeVar

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.teams import TeamSpec
from lowtide.files.documents import read_documents
from lowtide.files.text import name_of, too_large, unreadable
from lowtide.parsing import parse

Named = TypeVar("Named", ClusterSpec, TeamSpec)


def read_named(path: Path, kind: type[Named], noun: str, example: str, most: int) -> tuple[Named, ...]:
    """In the order of their names, which are one whatever their case."""
    source = name_of(path)
    bodies = [body for each in read_documents(path) for body in (each if isinstance(each, list) else [each])]
    if not bodies:
        raise unreadable(source, "", f"lists no {noun}", f"Write a list, such as {example}")
    if len(bodies) > most:
        raise too_large(source, f"{most:,} {noun}s")
    by_name: dict[str, Named] = {}
    for number, body in enumerate(bodies, start=1):
        spec = parse(kind, body, source=f"{source}: {noun} {number}")
        if by_name.setdefault(spec.name.casefold(), spec) != spec:
            message = f"{spec.name!r} is the name of an earlier {noun}"
            raise unreadable(source, f"{noun} {number}: name", message, f"Give each {noun} a name of its own")
    return tuple(by_name[name.casefold()] for name in sorted(spec.name for spec in by_name.values()))
