"""A report as one HTML page, which needs no other file and runs no script."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from string import Template

from lowtide.api.reports import Figures, Row
from lowtide.figures import grams, in_one_unit, kwh, money, stamp, with_readable_times
from lowtide_hub.reports.changes import changes_section
from lowtide_hub.reports.model import Report, percent_settled

_CARBON = {
    "co2_g": "Emitted",
    "baseline_co2_g": "Baseline",
    "stated_saved_g": "Avoided, stated baseline",
    "assumed_saved_g": "Avoided, assumed baseline",
}
_MONEY = {"cost": "Cost", "baseline_cost": "Baseline cost", "saved_cost": "Money saved"}


def report_page(report: Report) -> str:
    """Marginal figures, if there are any, have tiles and a table of their own."""
    total = report.total
    span = f"from {stamp(report.since) if report.since else 'the start'} to {stamp(report.until or report.made_at)}"
    span = with_readable_times(span)
    sections = [_tiles(total, "") + _table(report, report.rows, "")]
    if rows := [row for row in report.rows if row.marginal_co2_g or row.marginal_baseline_co2_g]:
        sections[0] = f"<h2>On average intensities</h2>{sections[0]}"
        sections += ["<h2>On marginal intensities</h2>", _tiles(total, "marginal_")]
        sections.append(_table(report, rows, "marginal_"))
    energy = f"energy, {percent_settled(share)} of it metered" if (share := total.metered_share) else "modelled energy"
    return Template(files(__package__).joinpath("page.html").read_text()).substitute(
        scope=f"{total.jobs:,} jobs that ended {span}, with {kwh(total.energy_kwh)} kWh of {energy}.",
        figures="\n".join(sections),
        changes=changes_section(report),
        method="\n".join(
            f"<dt>{escape(title)}</dt><dd>{escape(with_readable_times(text))}</dd>"
            for title, text in report.statements.items()
        ),
    )


def _tiles(total: Figures, kind: str) -> str:
    def carbon(name: str) -> str:
        return grams(getattr(total, kind + name))

    tiles = [f"Emitted <strong>{carbon('co2_g')}</strong>"] + [
        f"Avoided, against {which} baselines <strong>{carbon(f'{which}_saved_g')}</strong> "
        f"of {carbon(f'{which}_baseline_co2_g')}"
        for which in ("stated", "assumed")
    ]
    if total.jobs_without_saving and not kind:
        tiles.append(f"Jobs with no saving <strong>{total.jobs_without_saving:,}</strong> in no baseline or saving")
    if total.cost is not None and not kind:
        without = f" without {total.jobs_without_cost:,} of {total.jobs:,} jobs" * bool(total.jobs_without_cost)
        tiles.append(f"Cost <strong>{money(total.cost)}</strong>{without}")
    if total.saved_cost is not None and not kind:
        tiles.append(f"Money saved <strong>{money(total.saved_cost)}</strong> of {_money(total.baseline_cost)}")
    return f'<div class="tiles">{"".join(f"<p>{each}</p>" for each in tiles)}</div>'


def _money(amount: float | None) -> str:
    return "unknown" if amount is None else money(amount)


def _table(report: Report, rows: Sequence[Row], kind: str) -> str:
    def cells(figures: Figures) -> dict[str, str]:
        carbon = {title: grams(getattr(figures, kind + name)) for name, title in _CARBON.items()}
        if kind:
            return carbon
        costs = {title: _money(getattr(figures, name)) for name, title in _MONEY.items()}
        if report.total.jobs_without_cost:
            costs["With no cost"] = f"{figures.jobs_without_cost:,}"
        return {
            "Jobs": f"{figures.jobs:,}",
            **({"With no saving": f"{figures.jobs_without_saving:,}"} if report.total.jobs_without_saving else {}),
            "Energy (kWh)": kwh(figures.energy_kwh),
            **carbon,
            **({"Moves": grams(figures.move_g)} if report.total.move_g else {}),
            **(costs if report.method.prices else {}),
            **({"Metered": percent_settled(figures.metered_share or 0)} if report.total.metered_share else {}),
            "Settled": "" if figures.actual_share is None else percent_settled(figures.actual_share),
        }

    head = _cells("th", [name.replace("_", " ").title() for name in report.by], cells(report.total))
    labels = [[_label(getattr(row, name)) for name in report.by] for row in rows]
    *figures, totals = in_one_unit(cells(each).values() for each in (*rows, report.total))
    body = "\n".join(_cells("td", *each) for each in zip(labels, figures, strict=True))
    foot = _cells("td", ["Total", *[""] * (len(report.by) - 1)], totals)
    return f'<div class="scroll"><table><thead>{head}</thead><tbody>{body}</tbody><tfoot>{foot}</tfoot></table></div>'


def _label(value: str | bool) -> str:
    return value if isinstance(value, str) else "yes" if value else "no"


def _cells(tag: str, labels: Iterable[str], figures: Iterable[str]) -> str:
    cells = [f'<{tag} class="label">{escape(each)}</{tag}>' for each in labels]
    return "".join(("<tr>", *cells, *(f"<{tag}>{escape(each)}</{tag}>" for each in figures), "</tr>"))
