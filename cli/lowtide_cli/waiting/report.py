"""A choice, for people and for scripts."""

from datetime import datetime

from lowtide.durations import format_duration
from lowtide.figures import plain, stamp
from lowtide_cli.waiting.choice import Choice, WaitTerms


def sentence(choice: Choice, zone: str, now: datetime) -> str:
    is_later = choice.start > now
    when = f"at {stamp(choice.start)} (in {format_duration(choice.start - now)})" if is_later else "now"
    parts = [f"{zone}: going on {when}: {choice.reason}"]
    if choice.intensity is not None:
        figures = f"Expecting {choice.intensity:.0f} g/kWh from {choice.source}"
        if saving := choice.saving_percent:
            change = f"{plain(abs(saving))}% {'less' if saving > 0 else 'more'}"
            figures += f", {change} than the {choice.intensity_at_once:.0f} of starting at once"
        parts.append(figures)
    return ". ".join([*parts, *(note[0].upper() + note[1:] for note in choice.notes)]) + "."


def document(choice: Choice, terms: WaitTerms, began: datetime) -> dict[str, object]:
    return {
        "zone": terms.zone,
        "start": stamp(choice.start),
        "wait_seconds": round((choice.start - began).total_seconds(), 1),
        "deadline": stamp(terms.deadline),
        "intensity_g_per_kwh": choice.intensity,
        "intensity_at_once_g_per_kwh": choice.intensity_at_once,
        "expected_saving_percent": choice.saving_percent,
        "source": choice.source,
        "reason": choice.reason,
        "notes": choice.notes,
    }
