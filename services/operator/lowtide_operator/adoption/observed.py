"""Adds up what holding the observed Jobs and Workloads would have saved."""

from prometheus_client import CollectorRegistry, Counter

from lowtide.api.quotes import Quote


class ObservedSavings:
    def __init__(self, registry: CollectorRegistry) -> None:
        self._saved = Counter(
            "lowtide_operator_would_have_saved_grams",
            "CO2 that holding observed Jobs would have saved, by the forecast",
            registry=registry,
        )
        self._added = Counter(
            "lowtide_operator_would_have_added_grams",
            "CO2 that holding observed Jobs would have added; subtract it for the net saving",
            registry=registry,
        )

    def count(self, quote: Quote) -> None:
        if quote.saved_g:
            (self._saved if quote.saved_g > 0 else self._added).inc(abs(quote.saved_g))
