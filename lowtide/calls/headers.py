"""The HTTP that both ends of the proxy share."""

import json
from http import HTTPStatus

from lowtide.calls import FLAVOUR_HEADER, Headers, Reply

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding "
    b"upgrade".split()
) | {FLAVOUR_HEADER}


def via(http_version: str) -> tuple[bytes, bytes]:
    return b"via", b"%b lowtide" % http_version.encode()


def end_to_end(headers: Headers) -> Headers:
    """Without the hop-by-hop headers, those that `Connection` names, and ours. Names must be in lower case."""
    dropped = _HOP_BY_HOP
    for name, value in headers:
        if name == b"connection":
            dropped = dropped.union(token.strip() for token in value.lower().split(b","))
    return [header for header in headers if header[0] not in dropped]


def problem(number: int, status: int, detail: str) -> Reply:
    """An answer of our own, in place of the target's."""
    body = json.dumps({"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail})
    headers = [(b"content-type", b"application/problem+json"), (b"content-length", b"%d" % len(body))]
    return Reply(number, status, headers + [(b"retry-after", b"1")] * (status == 503), body.encode())
