"""A report's changes, as a section of its page and as a sentence for its CSV."""

from html import escape

from lowtide.figures import stamp, with_readable_times
from lowtide_hub.audit.bearing import WORK
from lowtide_hub.reports.model import Report

MOST_IN_BRIEF = 5


def changes_section(report: Report) -> str:
    if not report.changes:
        return ""
    rows = "\n".join(
        _row(
            "td",
            with_readable_times(stamp(each.at)),
            each.actor,
            each.action,
            each.subject,
            with_readable_times("; ".join(each.lines)),
        )
        for each in report.changes
    )
    head = _row("th", "When", "Who", "Action", "Subject", "Change")
    table = f'<div class="scroll"><table class="changes"><thead>{head}</thead><tbody>{rows}</tbody></table></div>'
    more = f"<p>{report.changes_left_out:,} more are in the audit log.</p>" if report.changes_left_out else ""
    return f"<h2>Changes in this period</h2>{table}{more}"


def changes_in_brief(report: Report) -> str:
    """Names only a few, since a CSV repeats it in each row. Settings come before jobs, and the newest first."""
    if not report.changes:
        return ""
    named = sorted(report.changes, key=lambda each: (each.kind not in WORK, each.at), reverse=True)[:MOST_IN_BRIEF]
    said = "; ".join(f"{each.action} {each.subject} by {each.actor} at {stamp(each.at)}" for each in named)
    more = len(report.changes) + report.changes_left_out - len(named)
    return f" Changes: {said}{f'; and {more:,} more in the audit log' if more else ''}."


def _row(tag: str, *cells: str) -> str:
    return "".join(("<tr>", *(f'<{tag} class="label">{escape(each)}</{tag}>' for each in cells), "</tr>"))
