"""Which addresses may carry a login."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def is_protected(url: str) -> bool:
    """Whether it is an https URL, or a plain http one that never leaves the machine."""
    try:
        parts = urlsplit(url)
        is_sound = parts.hostname and parts.port != 0 and url.isprintable() and not {" ", "\\"} & set(url)
    except ValueError:
        return False
    return bool(is_sound) and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(url)))
