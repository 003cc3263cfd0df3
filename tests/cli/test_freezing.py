import gc
import weakref

from lowtide_cli.serving.freezing import freezing_survivors


class Ring:
    def __init__(self):
        self.me = self


def test_a_cycle_that_was_frozen_is_not_walked_again_but_is_freed_in_the_end():
    with freezing_survivors(slow_seconds=0, most_freezes=2):
        gc.disable()  # so that only these collections count
        try:
            ring = Ring()
            alive = weakref.ref(ring)
            gc.collect()
            del ring
            gc.collect()
            assert alive()
            gc.collect()
            assert not alive()
        finally:
            gc.enable()
