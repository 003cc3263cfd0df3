"""What bounds a router or a consumer: the bytes that it holds, and the connections that it may have open."""

import resource
from collections.abc import Callable
from contextlib import suppress

from lowtide.calls import Reply
from lowtide.calls.headers import problem


class HeldBytes:
    """The bodies in one process. A body that the broker has yet to read counts, though its call may be over."""

    def __init__(self, holder: str, limit: int, unsent_bytes: Callable[[], int]) -> None:
        self.held = 0
        self._holder, self._limit, self._unsent_bytes = holder, limit, unsent_bytes

    def has_room(self, size: int) -> bool:
        return max(self.held, self._unsent_bytes()) + size <= self._limit

    def take(self, size: int) -> bool:
        if has_room := self.has_room(size):
            self.held += size
        return has_room

    def take_for_reply(self, size: int) -> bool:
        """Its request has run, and a refusal would have it sent again. So replies may go past the limit, by half."""
        if has_room := self.held + size <= self._limit * 3 // 2:
            self.held += size
        return has_room

    def release(self, size: int) -> None:
        self.held -= size

    def refusal(self, number: int = 0) -> Reply:
        return problem(number, 503, f"The {self._holder} is at its limit of {self._limit:,} bytes of bodies.")


def allow_many_connections() -> None:
    """Each call and stream keeps a connection open, and many systems start a process with room for only 1,024."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # some systems report a hard limit that they do not grant
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
