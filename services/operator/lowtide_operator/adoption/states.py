"""Where an annotated Job stands, as its `lowtide.dev/state` says.

new ─┬─ held ── resumed ── ended
     │    └────────┴────── stopping ── cancelled
     ├─ watched ── observed
     └─ ignored
"""

from enum import StrEnum


class State(StrEnum):
    NEW = ""
    HELD = "held"
    RESUMED = "resumed"
    PAUSED = "paused"
    """Suspended again, to sit out dirty hours. It goes back to `resumed`."""
    ENDED = "ended"
    STOPPING = "stopping"
    """Cancelled in Lowtide and suspended, and the hub has yet to hear that it has stopped."""
    CANCELLED = "cancelled"
    WATCHED = "watched"
    """Only observed, and not yet quoted."""
    OBSERVED = "observed"
    IGNORED = "ignored"
    """Left to its owner. A held or resumed Job comes here too, if the hub cannot even record it."""


OURS_TO_RESUME = frozenset({State.NEW, State.HELD, State.PAUSED})
"""In any other state, a suspended Job is so by someone's wish."""
UNDER_WAY = frozenset({State.HELD, State.RESUMED, State.PAUSED, State.STOPPING})
"""The hub must hear how these go on."""
