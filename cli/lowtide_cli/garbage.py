"""When Python looks for garbage. Imports make little, and looking among them takes a quarter of a command's time."""

import atexit
import gc

_USUAL = gc.get_threshold()


def collect_rarely() -> None:
    """And not at all on the way out."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    """For a server once it is up, since rarer collections are longer pauses."""
    gc.set_threshold(*_USUAL)
