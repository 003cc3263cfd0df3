"""The frozen base types, and the field types that every edge parses into."""

import hashlib
import json
import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

LARGEST_AMOUNT = 1e9
_FIRST_MOMENT, _LAST_MOMENT = datetime(1970, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)


class Value(BaseModel):
    """Data that Lowtide wrote. Unknown fields are skipped, so two releases can share a bus during an upgrade."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def as_stored(self) -> str:
        """The JSON that a database keeps."""
        return self.model_dump_json()


class Input(Value):
    """Data that a user wrote. An unknown field is most likely a typo, so it is refused."""

    model_config = ConfigDict(extra="forbid")


def digest_of(value: Value, *, without: str) -> str:
    """Equal for equal values. Defaults are left out, so that a field added later changes no digest."""
    stated = value.model_dump(mode="json", exclude_defaults=True, exclude={without})
    return hashlib.sha256(json.dumps(stated, sort_keys=True).encode()).hexdigest()


def _not_a_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _whole(count: float) -> float:
    if count != int(count):
        raise ValueError("must be a whole number; a GPU cannot be shared")
    return count


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("must be valid Unicode") from None
    return text


def shaped_like(pattern: str, fault: str) -> AfterValidator:
    """For text of a set form. Use it in place of `pattern=`, whose refusal shows the regular expression.

    `fault` says what is wrong, and after a semicolon how to correct it.
    """

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(fault)
        return text

    return AfterValidator(check)


def _in_utc(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise ValueError("has no time zone; end it with Z or an offset, as in 2030-01-31T18:00:00Z")
    # The year settles most, and comparing across time zones is slow.
    if not (_FIRST_MOMENT.year < moment.year < _LAST_MOMENT.year - 1 or _FIRST_MOMENT <= moment < _LAST_MOMENT):
        raise ValueError("must lie between the years 1970 and 2999 in UTC; give a nearer time")
    return moment.astimezone(UTC)


Amount = Annotated[float, Field(ge=0, le=LARGEST_AMOUNT), BeforeValidator(_not_a_boolean)]
Positive = Annotated[float, Field(gt=0, le=LARGEST_AMOUNT), BeforeValidator(_not_a_boolean)]
Count = Annotated[int, Field(ge=0, le=int(LARGEST_AMOUNT)), BeforeValidator(_not_a_boolean)]
Integer = Annotated[int, Field(ge=-int(LARGEST_AMOUNT), le=int(LARGEST_AMOUNT)), BeforeValidator(_not_a_boolean)]
Gpus = Annotated[Amount, AfterValidator(_whole)]
Text = Annotated[str, AfterValidator(_storable)]
Instant = Annotated[datetime, AfterValidator(_in_utc)]
HeaderText = Annotated[str, shaped_like(r"[!-~]+", "must be ASCII with no space, and not empty; copy it again")]
"""What can be sent as a token."""
