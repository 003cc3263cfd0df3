import json
import math
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lowtide.errors import Refusal
from lowtide_cli.main import app

EXAMPLE = json.loads((Path(__file__).parents[3] / "examples/traffic/config.json").read_text())
FIRST = datetime(2030, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
PAST_HOURS, HOURS = 4 * 24, 48
WAVE = [round(250 + 120 * math.sin(hour * math.tau / 24)) for hour in range(PAST_HOURS + HOURS)]
ENERGY = {"precision-100": 1, "precision-50": 0.6, "precision-30": 0.3}


def table(column, values, first_hour=0):
    rows = (
        f"{FIRST + hour * HOUR:%FT%RZ},{value}" for hour, value in enumerate(values, first_hour) if value is not None
    )
    return "\n".join([f"datetime,{column}", *rows, ""])


@pytest.fixture
def replay(tmp_path):
    def run(*flags, carbon=WAVE, requests=None, as_json=True, **rules):
        files = {
            "carbon": table("GB", carbon),
            "config": json.dumps(EXAMPLE | {"scheduler": EXAMPLE["scheduler"] | rules}),
            "requests": table("requests", requests, PAST_HOURS) if isinstance(requests, list) else requests,
        }
        arguments = ["--zone", "gb", "--from", "2030-01-05", "--to", "2030-01-07", *["--json"] * as_json, *flags]
        for name, text in files.items():
            if text:
                (path := tmp_path / f"{name}.{'json' if name == 'config' else 'csv'}").write_text(text)
                arguments += [f"--{name}", str(path)]
        result = CliRunner().invoke(app, ["replay", "traffic", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if as_json else result.output

    return run


def test_the_figures_follow_from_the_steps(replay):
    counts = [1000 + 100 * (hour % 24) for hour in range(HOURS)]
    found = replay(requests=counts)
    assert found.keys() == {
        "saved_percent",
        "fixed_mix_saved_percent",
        "mean_precision",
        "requests_without_saving",
        "steps",
    }
    assert [step["requests"] for step in found["steps"]] == counts
    assert [datetime.fromisoformat(step["time"]) for step in found["steps"]] == [
        FIRST + (PAST_HOURS + hour) * HOUR for hour in range(HOURS)
    ]
    served = [
        (step["requests"] * weight / 100, name, intensity)
        for step, intensity in zip(found["steps"], WAVE[PAST_HOURS:], strict=True)
        for name, weight in step["weights"].items()
    ]
    precision = sum(count * int(name.split("-")[1]) for count, name, _ in served) / 100 / sum(counts)
    ours, full = sum(n * ENERGY[name] * g for n, name, g in served), sum(n * g for n, _, g in served)
    assert found["mean_precision"] == pytest.approx(precision)
    assert found["saved_percent"] == pytest.approx(100 * (1 - ours / full))
    # The cheapest fixed mix has only precisions 100 and 30, whose energies equal their precisions.
    assert found["fixed_mix_saved_percent"] == pytest.approx(100 * (1 - precision))


@pytest.mark.parametrize("policy", ["credit-greedy", "forecast-aware", "forecast-aware-global"])
def test_following_a_daily_wave_beats_the_fixed_mix(replay, policy):
    found = replay(policy=policy)
    assert found["saved_percent"] > found["fixed_mix_saved_percent"] + 1


def test_requests_that_came_while_the_carbon_was_unknown_are_in_no_saving(replay):
    carbon = [None if 10 <= hour - PAST_HOURS < 22 else value for hour, value in enumerate(WAVE)]
    found = replay(carbon=carbon, requests=[1000] * HOURS)
    known = [(step["weights"], g) for step, g in zip(found["steps"], carbon[PAST_HOURS:], strict=True) if g]
    ours = sum(ENERGY[name] * weight / 100 * g for weights, g in known for name, weight in weights.items())
    assert found["saved_percent"] == pytest.approx(100 * (1 - ours / sum(g for _, g in known)))
    assert found["requests_without_saving"] == 12_000


def test_on_a_flat_grid_timing_is_worth_nothing(replay):
    found = replay(carbon=[250] * len(WAVE))
    assert found["saved_percent"] == pytest.approx(found["fixed_mix_saved_percent"])
    assert found["mean_precision"] == pytest.approx(0.85, abs=0.005)


@pytest.mark.parametrize(
    ("policy", "hours"), [("forecast-aware", 8), ("forecast-aware-global", 8), ("forecast-aware-global", 168)]
)
def test_the_future_changes_no_earlier_step(replay, policy, hours):
    same = 28
    carbon, requests = WAVE[: PAST_HOURS + same] + [900] * (HOURS - same), [500] * same + [90_000] * (HOURS - same)
    one = replay(policy=policy, creditWindow=hours * 3600, requests=[500] * HOURS)["steps"]
    other = replay(policy=policy, creditWindow=hours * 3600, carbon=carbon, requests=requests)["steps"]
    assert one[:same] == other[:same]
    assert [step["weights"] for step in one[same:]] != [step["weights"] for step in other[same:]]


def test_a_short_window_gets_shorter_steps_and_keeps_its_floor(replay):
    found = replay("--to", "2030-01-06", creditWindow=7200, creditSensitivity=4)
    times = [datetime.fromisoformat(step["time"]) for step in found["steps"]]
    assert {later - earlier for earlier, later in pairwise(times)} == {HOUR / 4}
    most_debt = 0.15 * 7200 / 4 / 86400
    assert found["mean_precision"] >= 0.85 - most_debt - 1e-4


def test_a_missing_row_has_no_requests_and_is_noted(replay):
    options = {"requests": [60, 60, None, 60, 60], "policy": "p100"}
    assert [step["requests"] for step in replay("--to", "2030-01-05T05:00", **options)["steps"]] == [60, 60, 0, 60, 60]
    assert "1h with no row" in replay("--to", "2030-01-05T05:00", as_json=False, **options)


def test_the_period_is_read_in_the_timezone_given(replay):
    found = replay("--to", "2030-01-05T01:00", "--timezone", "Asia/Seoul")
    assert [datetime.fromisoformat(step["time"]) for step in found["steps"]] == [datetime(2030, 1, 4, 15, tzinfo=UTC)]


def test_the_table_puts_the_policy_beside_the_fixed_mix(replay):
    text = " ".join(replay("--to", "2030-01-05T02:00", policy="p100", as_json=False).split())
    assert "p100 1.000 0.0% the best fixed mix 1.000 0.0%" in text


@pytest.mark.parametrize(
    ("flags", "options", "words"),
    [
        (("--zone", "FR"), {}, "no zone 'FR'.*GB"),
        (("--from", "soon"), {}, "--from: 'soon' is not a time"),
        (("--to", "2030-01-04"), {}, "--to: .* is not after --from"),
        (("--to", "2032-01-04"), {}, "over 366 days"),
        (("--to", "2030-01-08"), {}, "carbon.csv: zone GB: is known only from"),
        ((), {"carbon": [*WAVE[:100], *[None] * 40, *WAVE[140:]]}, "values for only 17%"),
        ((), {"targetEror": 0.1}, "config.json: scheduler.targetEror.*targetError"),
        ((), {"requests": [5, -1]}, "line 3, column requests: '-1' is not a count"),
        ((), {"requests": [5] * 10}, "requests.csv: has rows only from"),
        ((), {"requests": [0] * HOURS}, "counts no request"),
        ((), {"requests": "datetime,requests\n"}, "requests.csv"),
        ((), {"requests": "datetime,requests\n2030-01-05,1\n2030-01-05,2\n"}, "line 3.*also on line 2"),
    ],
)
def test_bad_input_is_refused_with_its_place(replay, flags, options, words):
    with pytest.raises(Refusal, match=words):
        replay(*flags, **options)
