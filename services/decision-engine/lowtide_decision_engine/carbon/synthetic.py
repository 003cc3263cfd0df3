"""A made-up grid whose day lasts two minutes. It depends on the time alone, so every process sees the same one."""

from datetime import timedelta

import numpy as np

from lowtide_decision_engine.carbon.curve import EPOCH, Curve, Floats

DAY_SECONDS = 120


def synthetic_grid() -> dict[str, Curve]:
    """The sun peaks once a day and the wind twice, so some zone is at its cleanest every 40 seconds."""
    zones = {
        "DEMO-SOLAR": 480 - 440 * _peak(at_second=60, width_seconds=56),
        "DEMO-WIND": 420 - 360 * _peak(at_second=20, width_seconds=36) - 345 * _peak(at_second=100, width_seconds=36),
        "DEMO-COAL": 860 - 90 * _peak(at_second=0, width_seconds=DAY_SECONDS),
    }
    return {
        zone: Curve("synthetic", EPOCH, timedelta(seconds=1), values.round(1), repeats=True, synthetic=True)
        for zone, values in zones.items()
    }


def _peak(at_second: int, width_seconds: int) -> Floats:
    """For each second of the day, a smooth bump from 0 up to 1."""
    away = (np.arange(DAY_SECONDS) - at_second + DAY_SECONDS / 2) % DAY_SECONDS - DAY_SECONDS / 2
    return np.where(np.abs(away) < width_seconds / 2, np.cos(np.pi * away / width_seconds) ** 2, 0.0)
