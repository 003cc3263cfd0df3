"""One cell as a time, in the spellings of programs and spreadsheets."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}
_CLOCK = (
    r"(?:(?:t|,? +(?:at )?|_)(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?)? ?(?P<utc>z|utc|gmt)? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?: utc)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
YEAR_LAST = re.compile(rf"{_WEEKDAY}(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<next>\d\d?)(?P=mark) ?{_YEAR}{_CLOCK}")
_SPELLINGS = (
    YEAR_LAST,
    re.compile(rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[.日]?{_CLOCK}"),
    re.compile(rf"{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{{3,9}})[.,]?[- /]?{_YEAR}{_CLOCK}"),
    re.compile(rf"{_WEEKDAY}(?P<month>[a-z]{{3,9}})\.?[- ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ]{_YEAR}{_CLOCK}"),
)
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_SPREADSHEET_DAY_ZERO = datetime.fromisoformat("1899-12-30")
_EPOCH = datetime.fromtimestamp(0, UTC)


def parse_time(text: str, *, day_first: bool) -> datetime | None:
    """`text` is in lower case. The result has no zone if the text has none."""
    with suppress(ValueError, KeyError, OverflowError):
        if _COMPACT.fullmatch(text):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
        for spelling in _SPELLINGS:
            if match := spelling.fullmatch(text):
                return _from_parts(match.groupdict(""), day_first)
    return None


def _from_number(number: float) -> datetime | None:
    """The ranges do not overlap, so the size tells a spreadsheet's days from epoch seconds and their fractions."""
    if 30_000 <= number < 80_000:
        return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 1e10:
            return _EPOCH + timedelta(seconds=number / per_second)
    return None


def _from_parts(parts: dict[str, str], day_first: bool) -> datetime | None:
    if "first" in parts:
        day, month = (parts["first"], parts["next"]) if day_first else (parts["next"], parts["first"])
    else:
        day, month = parts["day"], parts["month"]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 70 else 1900
    hour, minute = int(parts["hour"] or 0), int(parts["minute"] or 0)
    second = float(parts["second"].replace(",", ".") or 0)
    if minute > 59 or second >= 60 or (hour, minute, second) > (24, 0, 0) or (parts["half"] and hour > 12):
        return None
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    zone = UTC if parts["utc"] or parts["offset"] else None
    midnight = datetime(year, int(month) if month.isdigit() else _MONTH_NUMBERS[month], int(day), tzinfo=zone)
    return midnight + timedelta(hours=hour, minutes=minute, seconds=second) - _offset(parts["offset"])


def _offset(text: str) -> timedelta:
    digits = text[1:].replace(":", "")
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits or 0), 0)
    return timedelta(hours=hours, minutes=minutes) * (-1 if text.startswith("-") else 1)
