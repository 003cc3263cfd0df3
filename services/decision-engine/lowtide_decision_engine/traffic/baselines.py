"""The policies that ignore carbon and credit, for comparison. They choose a mix, and the floor still binds it."""

import random
from collections.abc import Callable, Collection
from datetime import datetime

from lowtide_decision_engine.traffic.config import Policy
from lowtide_decision_engine.traffic.mixes import Mix, whole_weights


def even_mix(precisions: Collection[int], _now: datetime) -> Mix:
    return whole_weights(dict.fromkeys(precisions, 1))


def random_mix(precisions: Collection[int], now: datetime) -> Mix:
    """New weights for each schedule. The time is the seed, so that a replay can be repeated."""
    draws = random.Random(now.timestamp())
    return whole_weights({percent: 1 - draws.random() for percent in precisions})


BASELINES: dict[Policy, Callable[[Collection[int], datetime], Mix]] = {"round-robin": even_mix, "random": random_mix}
