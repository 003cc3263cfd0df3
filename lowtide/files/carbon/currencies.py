"""The currencies that files of prices name. None is converted, so a fleet's files must agree on one."""

import re
from collections.abc import Iterable

from lowtide.files.carbon.history import ZoneHistory
from lowtide.files.tables import Column, Table
from lowtide.files.tables.columns import plain
from lowtide.files.text import unreadable

_CODES = "EUR|GBP|USD|AUD|CAD|NZD|SGD|JPY|KRW|CNY|INR|BRL|MXN|CLP|ZAR|CHF|SEK|NOK|DKK|PLN|CZK|HUF|RON"
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW"}
_CURRENCY = re.compile(rf"(?<![a-z])(?:{_CODES})(?![a-z])|[${''.join(_SIGNS)}]", re.IGNORECASE)
_WRITTEN_WITH_A_DOLLAR_SIGN = {"USD", "AUD", "CAD", "NZD", "SGD", "BRL", "MXN", "CLP"}


def currencies_of(table: Table, columns: Iterable[Column | None], file_name: str) -> frozenset[str]:
    """Those in the headings of its prices and in its rows, or else the one in its name."""
    texts = {column.name for column in columns if column}
    for column in filter(None, (table.find("unit", "units"), table.find("currency"))):
        texts.update(table.text(column))
    in_its_name = _named_in([file_name])
    return _named_in(texts) or (in_its_name if len(in_its_name) == 1 else frozenset())


def check_one_currency(histories: Iterable[ZoneHistory]) -> None:
    sources = {currency: each.source for each in histories for currency in each.currencies}
    if sources.keys() & _WRITTEN_WITH_A_DOLLAR_SIGN:
        sources.pop("$", None)
    if len(sources) > 1:
        one, other, *_ = (f"{currency} ({source})" for currency, source in sorted(sources.items()))
        message = f"The prices of electricity are in both {one} and {other}"
        raise unreadable("", "", message, "Convert them to the fleet's one currency, and name that in the files")


def _named_in(texts: Iterable[str]) -> frozenset[str]:
    found = (each.upper() for text in texts for each in _CURRENCY.findall(plain(text[:1000])))
    return frozenset(_SIGNS.get(each, each) for each in found)
