"""The `before` and `after` of an audit entry, as lines for people."""

import json
from collections.abc import Iterator, Mapping


def difference_lines(before: Mapping[str, object], after: Mapping[str, object], within: str = "") -> Iterator[str]:
    """As in `quota.cpu: 4 → 8`. Of what was added or removed, only the fields that are set are given."""
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if isinstance(old, dict) or isinstance(new, dict):
            yield from difference_lines(_fields(old), _fields(new), f"{within}{name}.")
        elif name in before and name in after:
            yield f"{within}{name}: {_written(old)} → {_written(new)}"
        elif (only := after.get(name, old)) not in (None, "", [], {}):
            yield f"{within}{name}: {'' if name in after else 'was '}{_written(only)}"


def _fields(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def _written(value: object) -> str:
    if value is None or value == "":
        return "none"
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
