"""What an operator has decided about planning."""

from dataclasses import dataclass
from datetime import timedelta

from lowtide_decision_engine.placement.fleet.migration import FleetMigration


@dataclass(frozen=True)
class Rules:
    slot: timedelta
    margin: timedelta
    horizon_slots: int
    wait_percent_per_hour: float
    migration: FleetMigration
    expected_load_percent: float
    carbon_price: float
    """The most that a tonne saved may cost."""

    @property
    def horizon(self) -> timedelta:
        return self.slot * self.horizon_slots
