"""The order and the parts of a graph of steps. A graph maps each step to those that it runs after."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from lowtide.errors import Fault

K = TypeVar("K", bound=Hashable)

MOST_STEPS, MOST_LINKS = 500, 5000
"""In one pipeline, among the steps that have not completed."""
MOST_SHOWN_OF_A_CYCLE = 12
WHOLE_PIPELINE, WITH_ITS_PIPELINE = "pipeline", "linked-step"
"""The rules of a fault that all its steps share, and of a step that is refused only because another was."""


def in_order(after: Mapping[K, Iterable[K]]) -> list[K]:
    """The steps, each behind those that it runs after. Links that leave the graph are ignored."""
    return list(
        TopologicalSorter({key: [x for x in those if x in after] for key, those in after.items()}).static_order()
    )


def cycle_in(after: Mapping[K, Iterable[K]]) -> list[K]:
    """Some steps that each run after the next, the first being also the last. Empty if there are none."""
    try:
        in_order(after)
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def connected(after: Mapping[K, Iterable[K]]) -> list[list[K]]:
    """The parts that no link joins. They and their steps keep the graph's order."""
    beside = defaultdict[K, list[K]](list)
    for key, those in after.items():
        for other in filter(after.__contains__, those):
            beside[key].append(other)
            beside[other].append(key)
    first_of: dict[K, K] = {}
    parts = defaultdict[K, list[K]](list)
    for key in after:
        reached = [key]
        while reached:
            if (each := reached.pop()) not in first_of:
                first_of[each] = key
                reached += beside.get(each, ())
        parts[first_of[key]].append(key)
    return list(parts.values())


def cycle_fault(names: Sequence[str]) -> Fault:
    shown = names if len(names) <= MOST_SHOWN_OF_A_CYCLE else [*names[: MOST_SHOWN_OF_A_CYCLE - 2], "…", names[-1]]
    return Fault.of(WHOLE_PIPELINE, "after", f"makes a cycle: {' after '.join(shown)}", "Remove one of those links")


def too_large(noun: str, count: int, most: int) -> Fault:
    message = f"makes a pipeline of {count:,} {noun}, and the limit is {most:,}"
    return Fault.of(
        WHOLE_PIPELINE, "after", message, "Split it, or submit later steps once earlier ones have completed"
    )
