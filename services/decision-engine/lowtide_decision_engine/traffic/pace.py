"""A service's usual rate of requests, which scales its balance. Only requests move it, and never time alone."""

from lowtide.values import Value


class Pace(Value):
    """Follows a higher measured rate at once, and a lower one only as enough requests come to vouch for it."""

    measured_per_second: float
    """The last measurement that was taken as it stood."""
    halving_requests: float
    """This many requests at a lower rate halve it."""
    slower_requests: int = 0
    """Those that have come at a lower rate since."""

    @property
    def per_second(self) -> float:
        """It falls with the square of the slower requests, so a trickle leaves it be and lasting traffic resets it."""
        halvings: float = (self.slower_requests / self.halving_requests) ** 2
        return self.measured_per_second * float(0.5**halvings)

    def after(self, count: int, measured: "Pace") -> "Pace":
        """Once `count` more requests have come, and the rate has been measured again."""
        held = self.model_copy(update={"slower_requests": self.slower_requests + count})
        return held if held.per_second > measured.per_second else measured
