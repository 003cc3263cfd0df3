"""Puts money on a receipt's lines. An unknown price is never zero, and in doubt it claims less."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lowtide.api.receipts import Line, MoveLine, Receipt
from lowtide.carbon import Basis
from lowtide.messages.carbon import Span
from lowtide.messages.prices import MeanPrice
from lowtide.prices import spot_cost
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide_hub.receipts.bills import Bill
from lowtide_hub.receipts.profiles import pieces_of, weighted

_DIGITS = 15
_NOISE_MWH = 1e-6


def spans_to_price(bill: Bill) -> set[Span]:
    """Those whose price of electricity must be read."""
    return {
        piece.span
        for each in (*bill.runs, *bill.homes)
        if _pays_for_energy(each.site)
        for piece, _ in (pieces_of(each, bill) if each in bill.homes else [(each, 1)])
    }


def awaits_prices(receipt: Receipt) -> bool:
    """Whether a price of electricity behind it is still unknown, or a forecast."""
    return any(_pays_for_energy(x.site) and x.price_basis != "actual" for x in (*receipt.runs, *receipt.baseline))


def with_costs(receipt: Receipt, bill: Bill, electricity: Mapping[Span, MeanPrice]) -> Receipt:
    """The receipt of that bill with its money. Where no cluster in it has prices, it stays as it is."""
    if not bill.egress and not any(each.site.prices for each in (*bill.runs, *bill.homes)):
        return receipt
    demand, known = bill.demand, _newest_prices(bill, electricity)
    runs = tuple(_costed(line, demand, known) for line in receipt.runs)
    baseline, passed_over = (
        tuple(_costed(line, demand, known, beside=runs) for line in lines)
        for lines in (receipt.baseline, receipt.passed_over)
    )
    moves = tuple(_with_egress(move, bill.egress.get(move.origin)) for move in receipt.moves)
    cost = _whole([*(line.cost for line in runs), *(move.cost for move in moves)])
    compared = baseline[0] if receipt.baseline_co2_g is not None else None
    doubt = _why_not_comparable(runs, compared, demand, cost) if compared else ""
    baseline_cost = compared.cost if compared and not doubt else None
    counted = (*(runs if cost is not None else ()), *(baseline if baseline_cost is not None else ()))
    basis: Basis = "forecast" if any(line.price_basis == "forecast" for line in counted) else "actual"
    notes = [*_unknown_notes(runs, moves, compared, demand)]
    if doubt:
        notes.append(f"No baseline cost is counted: {doubt}.")
    elif compared and None not in (cost, baseline_cost):
        notes += _comparison_notes(runs, compared)
    has_prices = bill.egress or any(line.site.prices for line in (*runs, *baseline))
    return receipt.model_copy(
        update={
            "cost": cost,
            "baseline_cost": baseline_cost,
            "cost_basis": basis if counted else None,
            "demand": Resources(cpu=demand.cpu, mem_gb=demand.mem_gb, gpu=demand.gpu),
            "notes": (*receipt.notes, *(notes if has_prices else ())),
            "runs": runs,
            "moves": moves,
            "baseline": baseline,
            "passed_over": passed_over,
        }
    )


def _pays_for_energy(site: Site) -> bool:
    return bool(site.prices and site.prices.electricity)


def _newest_prices(bill: Bill, electricity: Mapping[Span, MeanPrice]) -> dict[Span, MeanPrice]:
    """A price that a line already has stays while none can be read, and an actual one until it is corrected."""
    known = dict(electricity)
    for home in bill.homes if bill.is_metered else ():
        known.pop(home.span, None)  # another job's may have been read, which is weighted by time
        pieces = pieces_of(home, bill)
        if all(piece.span in electricity for piece, _ in pieces):
            per_mwh = weighted([(electricity[piece.span].per_mwh, weight) for piece, weight in pieces])
            is_actual = all(electricity[piece.span].is_actual for piece, _ in pieces)
            is_shifted = electricity[pieces[0][0].span].is_shifted
            known[home.span] = MeanPrice(per_mwh=per_mwh, is_actual=is_actual, is_shifted=is_shifted)
    for each in (*bill.runs, *bill.homes):
        if (line := each.before) and line.price_mwh is not None:
            is_actual = line.price_basis == "actual"
            if each.span not in known or (is_actual and not _corrects(known[each.span], line.price_mwh, line)):
                known[each.span] = MeanPrice(per_mwh=line.price_mwh, is_actual=is_actual)
    return known


def _corrects(new: MeanPrice, per_mwh: float, line: Line) -> bool:
    """A forecast is no correction of an actual price. Nor is another day's price, or float noise."""
    return new.is_actual and not (new.is_shifted or line.shifted_days) and abs(new.per_mwh - per_mwh) > _NOISE_MWH


def _costed(line: Line, demand: Resources, known: Mapping[Span, MeanPrice], beside: Sequence[Line] = ()) -> Line:
    """A baseline is costed `beside` the runs: GPUs that may be another model cost no more than theirs did."""
    if not (prices := line.site.prices):
        return line
    figures: dict[str, object] = {}
    price_mwh = None
    if prices.electricity:
        if mean := known.get(Span(zone=line.site.zone, start=line.start, end=line.end)):
            price_mwh = round(mean.per_mwh, 9)
            figures = {"price_mwh": price_mwh, "price_basis": "actual" if mean.is_actual else "forecast"}
    elif demand.gpu and prices.gpu_hour is not None:
        theirs = (run.gpu_hour for run in beside if run.site.may_have_other_gpus(line.site))
        gpu_hour = min([prices.gpu_hour, *(each for each in theirs if each is not None)])
        prices, figures = prices.model_copy(update={"gpu_hour": gpu_hour}), {"gpu_hour": gpu_hour}
    cost = spot_cost(prices, demand, (line.end - line.start).total_seconds() / 3600, line.energy_kwh, price_mwh)
    return line.model_copy(update=figures | {"cost": _whole([cost])})


def _with_egress(move: MoveLine, egress_gb: float | None) -> MoveLine:
    """A move that carries no data needs no price."""
    cost = None if egress_gb is None and move.data_gb else round(move.data_gb * (egress_gb or 0), _DIGITS)
    return move.model_copy(update={"egress_gb": egress_gb, "cost": cost})


def _whole(parts: Sequence[float | None]) -> float | None:
    """Their sum, if every one is known."""
    known = [each for each in parts if each is not None]
    return float(f"{math.fsum(known):.14g}") + 0.0 if len(known) == len(parts) else None


def _why_not_comparable(runs: Sequence[Line], baseline: Line, demand: Resources, cost: float | None) -> str:
    """Why a saving between a list price and a bill for energy would rest on a guess. An extra cost is always shown."""
    if baseline.cost is None or (cost is not None and baseline.cost <= cost):
        return ""
    for run in runs:
        if not run.site.prices or _pays_for_energy(run.site) == _pays_for_energy(baseline.site):
            continue
        if demand.gpu and run.site.may_have_other_gpus(baseline.site):
            return f"the GPUs of {baseline.site.cluster} may be another model, and are paid for in another way"
        # A baseline has the run's watts where either's are a guess.
        sites = (run.site,) if _pays_for_energy(run.site) else (baseline.site, run.site)
        if run.energy_basis != "metered" and (guessed := [x.cluster for x in sites if x.has_assumed_watts(demand)]):
            return f"it would set a list price against energy at the assumed watts of {guessed[0]}"
    return ""


def _unknown_notes(
    runs: Sequence[Line], moves: Iterable[MoveLine], baseline: Line | None, demand: Resources
) -> Iterator[str]:
    gaps = [_gap_in(line, demand) for line in runs if line.cost is None]
    gaps += [f"no egress_gb is known for {move.origin}" for move in moves if move.cost is None]
    if gaps:
        yield f"Its cost is unknown: {'; '.join(dict.fromkeys(gaps))}."
    if baseline and baseline.cost is None and (gap := _gap_in(baseline, demand)) not in gaps:
        yield f"Its baseline's cost is unknown: {gap}."


def _gap_in(line: Line, demand: Resources) -> str:
    """Names the prices that a line lacks."""
    site = line.site
    if not (prices := site.prices):
        return f"{site.cluster} has no prices"
    if prices.electricity:
        return f"no price of electricity is known for {site.zone} at that time"
    used = {
        "cpu_hour": (demand.cpu, prices.cpu_hour),
        "mem_gb_hour": (demand.mem_gb, prices.mem_gb_hour),
        f"price_hour for {site.gpu_type}" if site.gpu_type else "gpu_hour": (demand.gpu, prices.gpu_hour),
    }
    lacking = (name for name, (amount, price) in used.items() if amount and price is None)
    return f"{site.cluster} has no {' or '.join(lacking)}"


def _comparison_notes(runs: Sequence[Line], baseline: Line) -> Iterator[str]:
    site = baseline.site
    if site.prices and baseline.gpu_hour not in (None, site.prices.gpu_hour):
        yield f"The GPUs of {site.cluster} may be another model, so its baseline is costed at the run's own GPU price."
    if any(_pays_for_energy(run.site) != _pays_for_energy(site) for run in runs):
        yield "Its cost and its baseline's set list prices against electricity alone, which leaves out the machines."
