"""Maintenance windows: the times in which a cluster must run no job."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Annotated, Self

from pydantic import Field, model_validator

from lowtide.figures import stamp
from lowtide.values import Input, Instant, Text


class MaintenanceWindow(Input):
    start: Instant
    end: Instant
    reason: Annotated[Text, Field(max_length=200)] = ""

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.end <= self.start:
            raise ValueError(f"must end after it starts; give an end later than {stamp(self.start)}")
        return self

    def __str__(self) -> str:
        return f"maintenance from {stamp(self.start)} to {stamp(self.end)}"


Windows = tuple[MaintenanceWindow, ...]


def window_within(windows: Iterable[MaintenanceWindow], start: datetime, end: datetime) -> MaintenanceWindow | None:
    """The first one that a run from `start` to `end` would meet."""
    return min((each for each in windows if each.start < end and start < each.end), key=_start, default=None)


def first_clear_start(windows: Windows, start: datetime, length: timedelta) -> datetime:
    """The first time from `start` on at which a run of that length meets no window."""
    while window := window_within(windows, start, start + length):
        start = window.end
    return start


def last_clear_start(windows: Windows, start: datetime, length: timedelta) -> datetime:
    """The last time up to `start` at which a run of that length meets no window."""
    while window := window_within(windows, start, start + length):
        start = window.start - length
    return start


_start = attrgetter("start")
