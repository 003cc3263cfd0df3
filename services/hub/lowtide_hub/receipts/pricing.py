"""Working out a receipt from its bill. In doubt, it claims less."""

import math
from collections.abc import Iterator, Mapping, Sequence

from lowtide.api.receipts import METERED, MODELLED, Line, MoveLine, Receipt
from lowtide.carbon import UNKNOWN_INTENSITY, Series, is_file
from lowtide.figures import plain
from lowtide.messages.carbon import Span
from lowtide.messages.planning import Move
from lowtide.messages.prices import MeanPrice
from lowtide.resources import Resources
from lowtide.sites import Site, spot_carbon
from lowtide_hub.receipts.bills import Bill, Stretch
from lowtide_hub.receipts.costs import with_costs
from lowtide_hub.receipts.profiles import baseline_watts, pieces_of, weighted

_DIGITS = 12
"""Enough for a job of a millisecond, and few enough to hide float noise."""


def price(
    bill: Bill,
    carbon: Mapping[Span, Series],
    move_prices: Mapping[Move, float] | None = None,
    electricity: Mapping[Span, MeanPrice] | None = None,
) -> Receipt:
    """What `carbon` or `move_prices` lack is unknown, and rules out a saving. What `electricity` lacks, a cost."""
    return with_costs(_in_grams(bill, carbon, move_prices), bill, electricity or {})


def _in_grams(bill: Bill, carbon: Mapping[Span, Series], move_prices: Mapping[Move, float] | None) -> Receipt:
    runs = tuple(_line(each, each.site.watts(bill.demand) * each.watts_ratio, carbon) for each in bill.runs)
    homes = [_line(each, baseline_watts(each.site, bill), carbon, pieces_of(each, bill)) for each in bill.homes]
    prices = {**(move_prices or {}), **bill.move_prices}
    moves = tuple(MoveLine(**dict(each), co2_g=prices.get(each)) for each in bill.moves)
    rivals = [each for each in homes if _may_be_baseline(each, runs, bill.home)] or homes
    baseline = tuple(sorted(rivals, key=lambda each: _rank(each, runs, bill.home))[:1])
    counted = (*runs, *baseline)
    compared = [*(run.site for run in runs), *(_own_part(each.site, run.site) for each in baseline for run in runs)]
    if bill.is_metered and len({site.cluster for site in compared}) == 1:
        compared = []  # nothing then rests on what the cluster states
    co2_g, move_g = sum(each.co2_g for each in runs), sum(each.co2_g or 0 for each in moves)
    why_none = _why_no_saving(runs, baseline, moves)
    is_settled = not bill.unpriced_moves - prices.keys() and all(each.basis == "actual" for each in (*runs, *rivals))
    return Receipt(
        energy_kwh=round(sum(line.energy_kwh for line in runs), _DIGITS + 3),
        co2_g=round(co2_g, _DIGITS),
        move_g=round(move_g, _DIGITS),
        baseline_co2_g=None if why_none else baseline[0].co2_g,
        saved_g=None if why_none else _difference(baseline[0].co2_g, co2_g + move_g),
        basis="actual" if is_settled else "forecast",
        energy_basis="metered" if bill.is_metered else "modelled",
        energy_model=METERED if bill.is_metered else MODELLED,
        awaits_meters=bill.awaits_meters,
        why_modelled=bill.why_modelled,
        home_cluster=bill.home,
        baseline_assumed=not baseline or baseline[0].site.cluster != bill.home,
        watts_assumed=any(site.has_assumed_watts(bill.demand) for site in compared),
        synthetic=any(each.synthetic for each in counted),
        notes=(
            *([f"No saving is counted: {why_none}."] if why_none else _scope_notes(counted)),
            *([f"Its energy is modelled, because {bill.why_modelled}."] if bill.why_modelled else ()),
            *_watts_notes(compared, bill.demand, is_compared=not why_none),
            *([] if why_none else _gpu_notes(runs, baseline[0], bill.demand)),
            *_kind_notes(runs),
            *_synthetic_notes(counted),
        ),
        runs=runs,
        moves=moves,
        baseline=baseline,
        passed_over=tuple(each for each in homes if each not in baseline),
    )


def rests_on_the_same(receipt: Receipt, other: Receipt) -> bool:
    """Whether two receipts of one bill were worked out from the same values."""

    def standing(line: Line) -> str:
        return "filled" if line.filled and line.basis == "forecast" else line.basis

    def values(each: Receipt) -> object:
        lines = (*each.runs, *each.baseline, *each.passed_over)
        return {(x.site.cluster, x.start, x.end, x.intensity, standing(x), x.synthetic) for x in lines}, each.moves

    return values(receipt) == values(other)


def has_the_same_metering(receipt: Receipt, other: Receipt) -> bool:
    ours, theirs = ((each.energy_basis, each.awaits_meters, each.why_modelled) for each in (receipt, other))
    return ours == theirs


def has_the_same_prices(receipt: Receipt, other: Receipt) -> bool:
    """Whether two receipts of one bill were worked out from the same prices of electricity."""

    def prices(each: Receipt) -> object:
        return [(x.price_mwh, x.price_basis) for x in (*each.runs, *each.baseline) if x.price_basis]

    return prices(receipt) == prices(other)


def _difference(baseline_g: float, emitted_g: float) -> float:
    """Float noise grows with a job's size, and each line's rounding adds to it. Neither is a saving."""
    is_noise = math.isclose(baseline_g, emitted_g, rel_tol=1e-11, abs_tol=1e-10)
    return 0.0 if is_noise else round(baseline_g - emitted_g, _DIGITS)


def _is_alike(line: Line, runs: Sequence[Line]) -> bool:
    return all(run.kind.is_marginal == line.kind.is_marginal for run in runs)


def _may_be_baseline(line: Line, runs: Sequence[Line], home: str | None) -> bool:
    """A cluster of the other kind is neither cleaner nor dirtier. One of which nothing is known may be of either."""
    return line.site.cluster == home or _is_alike(line, runs) or (line.filled and not line.kind.signal)


def _rank(line: Line, runs: Sequence[Line], home: str | None) -> tuple[bool, float, bool]:
    """One that cannot be compared comes first, since it may be the cleanest."""
    return not line.filled and _is_alike(line, runs), line.co2_g, line.site.cluster != home


def _why_no_saving(runs: Sequence[Line], baseline: Sequence[Line], moves: Sequence[MoveLine]) -> str:
    lines = (*runs, *baseline)
    if not baseline:
        retried = ", or it was retried some time after it had run" * (len(runs) > 1)
        return f"no cluster is known that could have started it as it was submitted{retried}"
    if unknown := sorted({each.site.zone for each in lines if each.filled}):
        return f"some of the carbon of {' and '.join(unknown)} is unknown, and was filled in"
    if not _is_alike(baseline[0], runs):
        kinds = {f"{each.site.zone} is {'marginal' if each.kind.is_marginal else 'average'}": 0 for each in lines}
        return f"marginal and average values cannot be compared, and {' while '.join(kinds)}"
    return "its move has no price yet" if any(each.co2_g is None for each in moves) else ""


def _scope_notes(lines: Sequence[Line]) -> Iterator[str]:
    zones = {each.kind.scope: each.site.zone for each in lines}
    if "direct" in zones and "life-cycle" in zones:
        yield f"It compares direct values in {zones['direct']} with life-cycle values in {zones['life-cycle']}."


def _synthetic_notes(lines: Sequence[Line]) -> Iterator[str]:
    if made_up := sorted({each.site.zone for each in lines if each.synthetic}):
        yield f"The carbon of {' and '.join(made_up)} is synthetic, and describes no real grid."


def _watts_notes(sites: Sequence[Site], demand: Resources, *, is_compared: bool) -> Iterator[str]:
    is_compared = is_compared and len({site.cluster for site in sites}) > 1
    if guessed := sorted({site.cluster for site in sites if site.has_assumed_watts(demand)}):
        so = ", so the saving is counted at equal watts" if is_compared else ""
        yield f"The watts of {' and '.join(guessed)} are assumed{so}."
    if is_compared and (guessed := sorted({site.cluster for site in sites if "pue" in site.assumed})):
        yield f"The PUE of {' and '.join(guessed)} is assumed, so the saving is counted at equal PUE."


def _gpu_notes(runs: Sequence[Line], baseline: Line, demand: Resources) -> Iterator[str]:
    if others := sorted(
        {run.site.gpu_type or "untyped" for run in runs if run.site.gpu_type != baseline.site.gpu_type}
    ):
        yield (
            f"It ran on {' and '.join(others)} GPUs, and its baseline on {baseline.site.cluster} has another type, "
            "so that is counted at the run's own GPU watts."
        )
    elif demand.gpu and not baseline.site.gpu_type and any(x.site.watt_gpu != baseline.site.watt_gpu for x in runs):
        yield (
            f"Its GPUs and those of its baseline on {baseline.site.cluster} have no named type and may be different "
            "models, so the baseline is counted at the run's own GPU watts."
        )


def _kind_notes(runs: Sequence[Line]) -> Iterator[str]:
    if not _is_alike(runs[0], runs):
        average, marginal = (sum(x.co2_g for x in runs if x.kind.is_marginal == kind) for kind in (False, True))
        yield (
            f"Of its carbon, {plain(average, 6)} g rest on average values and {plain(marginal, 6)} g on marginal ones. "
            "Reports total the two apart."
        )


def _own_part(site: Site, run: Site) -> Site:
    """A baseline's site with only its own guesses. GPUs of another type than the run's do not enter the comparison."""
    return site if site.gpu_type == run.gpu_type else site.with_gpus(run.gpu_type, run.watt_gpu, is_assumed=False)


def _line(
    stretch: Stretch, watts: float, carbon: Mapping[Span, Series], pieces: Sequence[tuple[Stretch, float]] = ()
) -> Line:
    """With several `pieces`, its intensity is weighted by their energy."""
    series = _series_for(stretch, carbon)
    mean = weighted([(series.mean(x.start, x.end), weight) for x, weight in pieces]) if len(pieces) > 1 else series
    energy_kwh, intensity, co2_g = spot_carbon(watts, stretch.start, stretch.end, mean)
    return Line(
        site=stretch.site,
        start=stretch.start,
        end=stretch.end,
        watts=round(watts, 9),
        intensity=round(intensity, 9),
        energy_kwh=round(energy_kwh, _DIGITS + 3),
        co2_g=round(co2_g, _DIGITS),
        basis=series.basis,
        source=series.source,
        synthetic=series.synthetic,
        filled=series.is_filled(stretch.start, stretch.end),
        kind=series.kind,
        shifted_days=series.shifted_days,
        energy_basis="metered" if stretch.is_metered else "modelled",
        watts_ratio=stretch.watts_ratio,
    )


def _may_revise(series: Series, line: Line) -> bool:
    """Only its own source revises an actual line. Forgetting a value, a fallback or a sandbox key is no revision."""
    is_same_source = series.source == line.source or (is_file(series.source) and is_file(line.source))
    is_as_real = line.synthetic or not series.synthetic
    return series.basis == "actual" and is_same_source and is_as_real and series.shifted_days == line.shifted_days


def _series_for(stretch: Stretch, carbon: Mapping[Span, Series]) -> Series:
    series = stretch.site.fixed_series(stretch.start, stretch.end) or carbon.get(stretch.span)
    whole = {"zone": stretch.site.zone, "start": stretch.start, "step_seconds": max(1.0, stretch.seconds)}
    if (line := stretch.before) and line.basis == "actual" and not (series and _may_revise(series, line)):
        said = line.model_dump(include={"basis", "source", "synthetic", "kind", "shifted_days"})
        return Series.model_validate(whole | said | {"values": [line.intensity]})
    unknown = {"values": [UNKNOWN_INTENSITY], "basis": "forecast", "source": "unknown", "filled": [(0, 1)]}
    return series or Series.model_validate(whole | unknown)
