"""Looking up what users have named."""

from collections.abc import Mapping
from typing import TypeVar

from lowtide.errors import NotFound, suggest_one_of

T = TypeVar("T")


def named(noun: str, name: str, known: Mapping[str, T]) -> T:
    if name in known:
        return known[name]
    raise NotFound(f"No {noun} is named {name!r}. {suggest_one_of(name, known) if known else 'There are none'}.")
