"""Jobs' bodies, from what a program has at hand."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

Body = dict[str, Any]


def body_of(fields: Mapping[str, Any], team: str | None) -> Body:
    """A `timedelta` may stand for any number of minutes, and for the deadline."""
    body: Body = {"manifest": dict(fields)} if "apiVersion" in fields else dict(fields)
    if isinstance(body.get("deadline"), timedelta) and body.get("deadline_minutes") is None:
        body["deadline_minutes"] = body.pop("deadline")
    for name, value in body.items():
        if isinstance(value, timedelta) and name.endswith(("_minutes", "_seconds")):
            body[name] = value / timedelta(minutes=1) if name.endswith("_minutes") else value.total_seconds()
    return body | {"team": team} if team and not body.get("team") else body


def with_id(body: Body) -> Body:
    """Give a job an id, so that sending it twice runs it once. The hub names a manifest's runs after the manifest."""
    if body.get("job_id") is None and body.get("manifest") is None:
        return body | {"job_id": f"job-{secrets.token_hex(6)}"}
    return body
