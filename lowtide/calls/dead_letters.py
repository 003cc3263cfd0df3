"""What is kept of a call that was never answered. Headers, query strings and bodies hold customers' secrets."""

import re
from typing import Literal

import msgspec

from lowtide.calls import Call
from lowtide.clock import utc_now
from lowtide.figures import stamp
from lowtide.messages.traffic import flavour_name

LONGEST_TEXT = 200

Reason = Literal["expired", "unreadable", "not-forwarded"]


def letter_of(call: Call, reason: Reason, body_bytes: int) -> bytes:
    path = re.split(rb"[?#;]", call.target, maxsplit=1)[0]
    return _letter(
        reason,
        body_bytes,
        flavour=flavour_name(call.precision),
        method=call.method[:LONGEST_TEXT],
        path=path[:LONGEST_TEXT].decode(errors="replace"),
    )


def letter_of_unreadable(message: bytes) -> bytes:
    return _letter("unreadable", len(message))


def _letter(reason: Reason, size: int, **known: str) -> bytes:
    return msgspec.json.encode({"at": stamp(utc_now()), "reason": reason, "bytes": size, **known})
