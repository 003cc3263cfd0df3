"""Keeps long-lived objects out of Python's full collections, during which a process answers nothing.

With 100,000 waiting jobs, one would take a second, and any steady reading of pages sets one off twice a minute.
"""

import gc
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from lowtide_cli.garbage import collect_as_usual

SLOW_SECONDS = 0.015
MOST_FREEZES = 200
"""A frozen object is still freed with its last reference, but not as part of a cycle. So all are thawed this often."""
_FULL = 2


@contextmanager
def freezing_survivors(slow_seconds: float = SLOW_SECONDS, most_freezes: int = MOST_FREEZES) -> Iterator[None]:
    """Freeze what exists now, and then whatever survives a slow full collection."""
    began, freezes = 0.0, 0

    def on_collection(phase: str, info: Mapping[str, int]) -> None:
        nonlocal began, freezes
        if info["generation"] != _FULL:
            return
        if phase == "start":
            began = time.thread_time()
            if freezes == most_freezes:
                gc.unfreeze()
                freezes = 0
        elif time.thread_time() - began >= slow_seconds:
            gc.freeze()
            freezes += 1

    gc.collect(1)  # what starting left behind
    collect_as_usual()
    gc.freeze()
    gc.callbacks.append(on_collection)
    try:
        yield
    finally:
        gc.callbacks.remove(on_collection)
        gc.unfreeze()
