"""What the decision engine tells Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram


class Metrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        self.plan_seconds = Histogram(
            "lowtide_plan_seconds",
            "Time to answer, waiting for the solver included, by kind: update, fleet, quote or problem",
            ["kind"],
            buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
            registry=registry,
        )
        self.planned_jobs = Gauge(
            "lowtide_planned_jobs", "Jobs in the fleet's plan: placed or unplaced", ["outcome"], registry=registry
        )
        self.planned_co2 = Gauge("lowtide_planned_co2_grams", "Estimated carbon of the fleet's plan", registry=registry)
        self.solver_restarts = Counter(
            "lowtide_solver_restarts", "Times that the solver's process was replaced", registry=registry
        )
        self.intensity = Gauge(
            "lowtide_carbon_intensity_g_per_kwh", "Each planned zone's intensity now", ["zone"], registry=registry
        )
        self.unknown_carbon = Gauge(
            "lowtide_carbon_unknown", "1 if the zone's intensity is filled in", ["zone"], registry=registry
        )
        self.carbon_age = Gauge(
            "lowtide_carbon_age_seconds", "Since the zone's source worked out its values", ["zone"], registry=registry
        )
        self.carbon_fallback = Gauge(
            "lowtide_carbon_fallback",
            "1 for what now stands in for the zone's first source: next-source, last-answer, own-forecast or unknown",
            ["zone", "to"],
            registry=registry,
        )
        self.carbon_fetches = Counter(
            "lowtide_carbon_fetches",
            "Fetches from a carbon service: ok, or the cause of the failure",
            ["service", "outcome"],
            registry=registry,
        )
        self.mixed_kinds = Gauge(
            "lowtide_carbon_mixed_kinds",
            "1 if the last plan had zones of different kinds. Marginal and average zones do not compete on carbon",
            registry=registry,
        )
        self.carbon_reloads = Counter(
            "lowtide_carbon_reloads", "Changes to the carbon file: loaded or refused", ["outcome"], registry=registry
        )
