"""What a replay of traffic comes to, beside the fixed mix that is as precise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lowtide.clock import stamp
from lowtide.messages.traffic import flavour_name
from lowtide_cli.output import print_table, say
from lowtide_cli.replay.traffic.inputs import TrafficInputs
from lowtide_cli.replay.traffic.simulation import Step
from lowtide_decision_engine.traffic.mixes import error_of, frontier


@dataclass(frozen=True)
class Savings:
    """Percentages are of the carbon of serving everything with the most precise flavour."""

    saved_percent: float
    fixed_mix_saved_percent: float
    mean_precision: float


def savings_of(steps: Sequence[Step], energies: Mapping[int, float]) -> Savings:
    requests = np.array([step.requests for step in steps])
    exposure = requests * [step.intensity for step in steps]
    precision = float(np.average([1 - error_of(step.mix) for step in steps], weights=requests))
    if not exposure.any():
        return Savings(0, 0, precision)
    used = [sum(energies[percent] * weight for percent, weight in step.mix.items()) / 100 for step in steps]
    # The fixed mix is the cheapest that there is, and its weights need not be whole.
    percents, corner_energies = zip(*reversed(frontier(energies)), strict=True)
    ours, fixed = np.average(used, weights=exposure), np.interp(100 * precision, percents, corner_energies)
    full = energies[max(energies)]
    return Savings(float(100 * (1 - ours / full)), float(100 * (1 - fixed / full)), precision)


def as_json(steps: Sequence[Step], savings: Savings) -> dict[str, object]:
    return {
        "saved_percent": round(savings.saved_percent, 6),
        "fixed_mix_saved_percent": round(savings.fixed_mix_saved_percent, 6),
        "mean_precision": round(savings.mean_precision, 9),
        "steps": [
            {
                "time": stamp(step.time),
                "requests": round(step.requests, 6),
                "weights": {flavour_name(percent): weight for percent, weight in step.mix.items()},
            }
            for step in steps
        ],
    }


def show(inputs: TrafficInputs, steps: Sequence[Step], savings: Savings) -> None:
    rules, requests = inputs.config.scheduler, sum(step.requests for step in steps)
    period = f"{inputs.start:%Y-%m-%d %H:%M} to {inputs.end:%Y-%m-%d %H:%M} UTC"
    say(f"{requests:,.0f} requests in {inputs.carbon.zone}, from {period}\n")
    precision = f"{savings.mean_precision:.3f}"
    rows = [
        (rules.policy, precision, f"{savings.saved_percent:.1f}%"),
        ("the best fixed mix", precision, f"{savings.fixed_mix_saved_percent:.1f}%"),
    ]
    print_table(("STRATEGY", "MEAN PRECISION", "CARBON SAVED"), rows)
    shares = (
        f"{flavour_name(percent)} {sum(step.requests * step.mix[percent] for step in steps) / requests:.1f}%"
        for percent in inputs.config.energies
    )
    by_timing = savings.saved_percent - savings.fixed_mix_saved_percent
    say(f"\nFollowing the grid is worth {by_timing:+z.1f} points; the rest comes from answering less precisely.")
    say(f"Served: {', '.join(shares)}. The target for mean precision is {1 - rules.target_error:.3f}.")
    say("Energy is as the config states it, and each mix was chosen from the past alone. --json has every step.")
