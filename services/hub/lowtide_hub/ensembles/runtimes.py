"""What an ensemble has learned of its tasks' runtimes, for each group on each member."""

from collections.abc import Iterable

from river import stats

from lowtide.values import Value

UNKNOWN_SECONDS = 3600.0
"""Assumed of a group that states no runtime and has shown none, as it is of a job."""
RUNTIME_SLACK = 1.5
"""A learned mean is passed by half the tasks, so a task is expected to take this many times as long."""
WINDOW = 50
"""The past weighs as at most this many samples, so that the estimate follows a drift."""


class Runtime(Value):
    """Stored as plain numbers, since a pickled model would not open under another River."""

    samples: int = 0
    mean_seconds: float = 0
    longest_seconds: float = 0

    def learn(self, seconds: float) -> "Runtime":
        return pooled([self, Runtime(samples=1, mean_seconds=seconds, longest_seconds=seconds)])


def pooled(runtimes: Iterable[Runtime]) -> Runtime:
    mean, longest, samples = stats.Mean(), stats.Max(), 0
    for each in runtimes:
        if each.samples:
            mean.update(each.mean_seconds, w=min(each.samples, WINDOW))
            longest.update(each.longest_seconds)
            samples += each.samples
    return Runtime(samples=samples, mean_seconds=mean.get(), longest_seconds=max(0.0, longest.get() or 0))
