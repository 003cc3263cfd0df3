"""Whether zones are measured alike, so that the lower figure really is the cleaner grid."""

from collections.abc import Iterable
from itertools import combinations

from lowtide.carbon import Kind


def clash_among(zones: Iterable[tuple[str, Kind]]) -> str:
    """The zones whose kinds are known to differ, in words, or nothing."""
    by_kind: dict[Kind, set[str]] = {}
    for zone, kind in zones:
        by_kind.setdefault(kind, set()).add(zone)
    clashing = {kind for pair in combinations(by_kind, 2) if pair[0].differs_from(pair[1]) for kind in pair}
    return "; ".join(sorted(f"{kind} in {', '.join(sorted(by_kind[kind]))}" for kind in clashing))
