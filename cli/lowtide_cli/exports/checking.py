"""Works an export's figures out again from its own cells. It shares no code with the hub, which it checks."""

from collections import defaultdict
from dataclasses import dataclass, field

from lowtide_cli.exports.reading import BadRow, ExportReader, Row

MOST_FAULTS = 10
_AS_ISSUED, _SAVED_AGAIN = 1e-9, 1e-5
"""By what part of itself a figure may be off. A spreadsheet may keep only six digits."""
_ROUNDING = 1e-9
"""The hub rounds watts, intensities and money by no more than this."""
_BY_THE_HOUR = {"cpu": "cpu_hour", "mem_gb": "mem_gb_hour", "gpu": "gpu_hour"}
_OF_A_RECEIPT = ("team", "job_id", "adjusts", "adjustment")


@dataclass
class Findings:
    rows: int = 0
    fault_count: int = 0
    faults: list[str] = field(default_factory=list)
    """The first few."""
    totals: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By the names that a report gives them. They include the adjustments."""
    adjustments: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def note(self, fault: str) -> None:
        self.fault_count += 1
        if len(self.faults) < MOST_FAULTS:
            self.faults.append(fault)


def check_export(reader: ExportReader) -> Findings:
    """Holds one receipt's rows at a time."""
    findings, tolerance = Findings(), _SAVED_AGAIN if reader.was_saved_again else _AS_ISSUED
    numbering = _Numbering() if "row" in reader.columns else None
    receipt: list[Row] = []
    is_sound = True

    def end_receipt() -> None:
        try:
            if receipt and is_sound:
                _add_up(receipt, findings)
                _check_receipt(receipt, tolerance)
        except BadRow as fault:
            findings.note(f"{_place(receipt[0])}: {fault}.")

    for row in reader:
        findings.rows += 1
        if receipt and not row.misfit and _begins_another(row, receipt[-1]):
            end_receipt()
            receipt, is_sound = [], True
        receipt.append(row)
        try:
            if numbering:
                numbering.check(row)
            _check_row(row, tolerance)
        except BadRow as fault:
            findings.note(f"{_place(row)}: {fault}.")
            is_sound = False
    end_receipt()
    if numbering and not numbering.has_ended and (receipt or "rows" in reader.columns):
        findings.note(
            f"line {receipt[-1].line if receipt else 1}: the last row is missing, so the export is cut short."
        )
    return findings


class _Numbering:
    """Rows are numbered from 1, and only the last has `rows`."""

    def __init__(self) -> None:
        self._last, self.has_ended = 0.0, False

    def check(self, row: Row) -> None:
        expected = self._last = self._last + 1
        if row.misfit:
            return
        self._last, had_ended, rows = row.number("row"), self.has_ended, row.known("rows")
        self.has_ended |= rows is not None
        if had_ended:
            raise BadRow("it follows the export's last row")
        if self._last != expected:
            raise BadRow(f"it is row {self._last:.0f} and not {expected:.0f}, so rows were removed, added or sorted")
        if rows not in (None, self._last):
            raise BadRow(f"it is row {self._last:.0f}, but ends an export of {row.text('rows')} rows")


def _place(row: Row) -> str:
    return f"line {row.line}" + (f", job {row.text('job_id')[:80]!r}" if row.cells else "")


def _begins_another(row: Row, before: Row) -> bool:
    is_other_job = any(row.text(name) != before.text(name) for name in _OF_A_RECEIPT)
    return is_other_job or (row.text("line") == "run" and before.text("line") != "run")


def _check_row(row: Row, tolerance: float) -> None:
    if row.misfit:
        raise BadRow(row.misfit)
    if (kind := row.text("line")) not in ("run", "baseline", "move"):
        raise BadRow(f"line is {kind[:40]!r}, and not run, baseline or move")
    weight, hours = row.number("weight"), row.hours
    if kind != "baseline" and weight != _sign(row):
        raise BadRow(f"weight is {weight:g}, but that of this {kind} must be {_sign(row)}")

    def expect(column: str, value: float, how: str, slack: float) -> None:
        if abs(row.number(column) - value) > tolerance * abs(value) + slack:
            raise BadRow(f"{column} is {row.text(column)}, but {how} is {value:.12g}")

    energy_kwh, intensity = row.number("watts") * hours / 1000, row.number("intensity")
    slack_kwh = _ROUNDING / 1000 * (abs(hours) + 0.001)
    expect("energy_kwh", energy_kwh, "watts x hours / 1000", slack_kwh)
    if kind != "move":
        slack_g = _ROUNDING * (abs(energy_kwh) + 0.001) + slack_kwh * abs(intensity)
        expect("co2_g", energy_kwh * intensity, "energy x intensity", slack_g)
    cost = _cost(row, hours, energy_kwh)
    if cost is None and row.text("cost"):
        raise BadRow(f"cost is {row.text('cost')}, but a price that it needs is empty")
    if cost is not None and "cost" in row.cells:
        expect("cost", cost, "what it used at its prices", _ROUNDING * (1 + abs(energy_kwh)))


def _cost(row: Row, hours: float, energy_kwh: float) -> float | None:
    """None where a price is unknown."""
    if row.text("line") == "move":
        data_gb, price = row.number("data_gb"), row.known("egress_gb")
        return data_gb * (price or 0) if price is not None or (not data_gb and row.text("cost")) else None
    if (price := row.known("price_mwh")) is not None:
        return energy_kwh / 1000 * price
    used = [(row.known(amount), row.known(price)) for amount, price in _BY_THE_HOUR.items()]
    if all(price is None for _, price in used) or any(
        amount != 0 and None in (amount, price) for amount, price in used
    ):
        return None
    return hours * sum((amount or 0) * (price or 0) for amount, price in used)


def _sign(row: Row) -> int:
    return -1 if row.text("adjustment") == "reversal" else 1


def _grams(rows: list[Row], kind: str) -> float:
    return sum(row.number("weight") * (row.known("co2_g") or 0) for row in rows if row.text("line") == kind)


def _money(rows: list[Row]) -> float | None:
    """Their cost, if all of it is known."""
    return sum(row.number("weight") * row.number("cost") for row in rows) if all(x.text("cost") for x in rows) else None


def _has_saving(rows: list[Row]) -> bool:
    """The first release's export has no `saved_g`, and each of its jobs has a saving."""
    return bool(rows[0].text("saved_g")) or "saved_g" not in rows[0].cells


def _check_receipt(rows: list[Row], tolerance: float) -> None:
    if not any(row.text("line") == "run" for row in rows):
        raise BadRow("it has no run row, so rows were removed or sorted")
    for column in ("project", "user", "baseline", "saved_g"):
        if len({row.text(column) for row in rows}) > 1:
            raise BadRow(f"its rows differ in {column}")
    weights = sum(row.number("weight") for row in rows if row.text("line") == "baseline")
    if abs(weights - (whole := _sign(rows[0]) * _has_saving(rows))) > tolerance:
        raise BadRow(f"its baseline rows weigh {weights:g} and not {whole}, so the export was cut short or edited")
    if (saved_g := rows[0].known("saved_g")) is not None:
        baseline_g, spent_g = _grams(rows, "baseline"), _grams(rows, "run") + _grams(rows, "move")
        if abs(saved_g - (baseline_g - spent_g)) > tolerance * (abs(baseline_g) + abs(spent_g)) + _ROUNDING:
            less = "its baseline less its runs and moves"
            raise BadRow(f"saved_g is {rows[0].text('saved_g')}, but {less} is {baseline_g - spent_g:.12g}")


def _add_up(rows: list[Row], findings: Findings) -> None:
    amounts = defaultdict[str, float](float, jobs=_sign(rows[0]), move_g=_grams(rows, "move"))
    signal = ""
    for row in rows:
        kind, weight = row.text("line"), row.number("weight")
        if kind == "run":
            signal = "marginal_" if row.text("signal") == "marginal" else ""
            amounts["energy_kwh"] += weight * row.number("energy_kwh")
            amounts[f"{signal}co2_g"] += weight * row.number("co2_g")
    paid, unspent = ([row for row in rows if (row.text("line") == "baseline") == kind] for kind in (False, True))
    if (cost := _money(paid)) is not None:
        amounts["cost"] = cost
        if _has_saving(rows) and (baseline_cost := _money(unspent)) is not None:
            amounts |= {"baseline_cost": baseline_cost, "saved_cost": baseline_cost - cost}
    elif "cost" in rows[0].cells:
        amounts["jobs_without_cost"] = amounts["jobs"]
    if _has_saving(rows):
        amounts[f"{signal}baseline_co2_g"] = baseline_g = _grams(rows, "baseline")
        amounts[f"{signal}saved_g"] = baseline_g - _grams(rows, "run") - amounts["move_g"]
    for sums in (findings.totals, findings.adjustments) if rows[0].text("adjusts") else (findings.totals,):
        for name, amount in amounts.items():
            sums[name] += amount
