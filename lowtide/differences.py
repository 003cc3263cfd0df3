"""The `before` and `after` of an audit entry, as lines for people."""

import json
from collections.abc import Iterator, Mapping


def difference_lines(
    before: Mapping[str, object], after: Mapping[str, object], within: str = "", *, by_item: bool = False
) -> Iterator[str]:
    """As in `quota.cpu: 4 → 8`. Of what was added or removed, only the fields that are set are given.

    With `by_item`, a list of objects has a line for each that it lost or gained, and none for those that stayed.
    """
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if isinstance(old, dict) or isinstance(new, dict):
            yield from difference_lines(_fields(old), _fields(new), f"{within}{name}.", by_item=by_item)
        elif by_item and (items := [*_items("removed", old, new), *_items("added", new, old)]):
            yield from (f"{within}{name}: {each}" for each in items)
        elif name in before and name in after:
            yield f"{within}{name}: {_written(old)} → {_written(new)}"
        elif (only := after.get(name, old)) not in (None, "", [], {}):
            yield f"{within}{name}: {'' if name in after else 'was '}{_written(only)}"


def _items(done: str, items: object, others: object) -> list[str]:
    """Each object in the one list that the other lacks."""
    own, rest = (each if isinstance(each, list) else [] for each in (items, others))
    unlike = (each for each in own if isinstance(each, dict) and each not in rest)
    return [f"{done} ({', '.join(difference_lines({}, each))})" for each in unlike]


def _fields(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def _written(value: object) -> str:
    if value is None or value == "":
        return "none"
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
