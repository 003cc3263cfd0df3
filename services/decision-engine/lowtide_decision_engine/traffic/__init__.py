"""Carbon-aware traffic: what share of a service's requests each flavour gets, under a floor on mean precision."""
