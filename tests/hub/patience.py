"""A hub soon goes on without a neighbour that is slow. A test's neighbours are slow only when the machine stalls."""

from functools import partial

from lowtide.bus import Bus
from lowtide.service import http
from lowtide_hub.actions import fits, issuers, meters, prometheus

PATIENCE_SECONDS = 60


class PatientBus(Bus):
    """No call runs out of time before its test would. To play an outage, have the handler raise `Unavailable`."""

    async def call(self, request, *, seconds, address=None):
        return await super().call(request, seconds=max(seconds, PATIENCE_SECONDS), address=address)


def lengthen_time_limits(monkeypatch):
    """Those of a few seconds that are not a bus call's own."""
    for module, name in (
        (http, "CHECK_SECONDS"),
        (fits, "ANSWER_SECONDS"),
        (issuers, "ANSWER_SECONDS"),
        (meters, "CHECK_SECONDS"),
    ):
        monkeypatch.setattr(module, name, PATIENCE_SECONDS)
    monkeypatch.setattr(meters, "connect", partial(prometheus.connect, answer_seconds=PATIENCE_SECONDS))
