"""A cluster's `prometheus_url`. It may hold a login, which is stored and used, but never shown."""

import re
from urllib.parse import unquote, urlsplit

HIDDEN = "***"
LONGEST = 2000
_LOGIN = re.compile(r"(?<=://)[^/]*(?=@)")


def checked(url: str) -> str:
    """Its errors do not quote it."""
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or len(url) > LONGEST or not url.isprintable() or " " in url:
        raise ValueError("is not an http or https URL; write it as in http://prometheus.monitoring:9090")
    if "?" in url or "#" in url or "@" in parts.path:
        raise ValueError("may have no query or fragment; leave those out, and percent-encode a password's / ? # and @")
    return url


def shown(url: str) -> str:
    return _LOGIN.sub(HIDDEN, url, count=1)


def hides_login(url: str) -> bool:
    return f"://{HIDDEN}@" in url


def apart(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without its login, and the user and password."""
    parts = urlsplit(url)
    login, at, host = parts.netloc.rpartition("@")
    user, _, password = login.partition(":")
    return parts._replace(netloc=host).geturl().rstrip("/"), (unquote(user), unquote(password)) if at else None
