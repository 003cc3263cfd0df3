"""Faults at their places in an ensemble's body."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lowtide.api.ensemble_spec import GroupSpec, MemberSpec
from lowtide.errors import Fault, Refusal
from lowtide.parsing import MOST_FAULTS


def repeats(field: str, entries: Sequence[GroupSpec | MemberSpec]) -> Iterator[Fault]:
    for name, count in Counter(each.name for each in entries).items():
        if count > 1:
            yield Fault.of("unique", field, f"has {count} named {name!r}", "Give each a name of its own", value=name)


def under(place: str, fault: Fault) -> Fault:
    return fault.model_copy(update={"field": f"{place}.{fault.field}".rstrip(".")})


def refuse(faults: Sequence[Fault]) -> None:
    if faults:
        raise Refusal(*list({str(fault): fault for fault in faults}.values())[:MOST_FAULTS])
