"""Which Pods a run had, and when each ran. Meters are asked for these very names, and so for no other job's Pods."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from lowtide.values import Instant, Text, Value

MOST_PODS = 256
"""A run with more is not metered. One more is kept, to show that."""

_Name = Annotated[Text, Field(max_length=253)]


class PodRun(Value):
    namespace: _Name
    name: _Name
    start: Instant | None = None
    """Null, like `end`, if its containers gave no times. It is then taken to have run for as long as its run did."""
    end: Instant | None = None


PodRuns = Annotated[tuple[PodRun, ...], Field(max_length=MOST_PODS + 1)]


def merged_pods(*lists: Iterable[PodRun]) -> PodRuns:
    """Each Pod once, with all the time that is told of it, so reports may be repeated and come in any order."""
    known: dict[tuple[str, str], PodRun] = {}
    for pod in (each for pods in lists for each in pods):
        if (before := known.setdefault((pod.namespace, pod.name), pod)) is not pod and before != pod:
            start = min(filter(None, (before.start, pod.start)), default=None)
            end = max(filter(None, (before.end, pod.end)), default=None)
            known[pod.namespace, pod.name] = pod.model_copy(update={"start": start, "end": end})
    return tuple(known.values())[: MOST_PODS + 1]
