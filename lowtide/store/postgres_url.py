"""PostgreSQL URLs as libpq reads them. Each of its parameters is honoured, or refused by name."""

import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from lowtide.errors import Refusal

CONNECT_SECONDS, LAST_HOST_SECONDS = 3, 10
"""A silent host is soon passed over for the next. Giving up on the last fails a request, and it may only be busy."""
_FORM = "Write postgresql://USER:PASSWORD@HOST:5432/DATABASE, with any punctuation in the password percent-encoded"
_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
_SOCKET_OPTIONS = {
    "keepalives_idle": "TCP_KEEPIDLE",
    "keepalives_interval": "TCP_KEEPINTVL",
    "keepalives_count": "TCP_KEEPCNT",
    "tcp_user_timeout": "TCP_USER_TIMEOUT",
}
_VERIFY = "To be sure of the server, set sslmode=verify-full"
_LIMITED: dict[str, tuple[tuple[str, ...], str]] = {
    # For each: the values that ask for nothing but what asyncpg does, and what to do in place of the others.
    "channel_binding": (("disable", "prefer"), _VERIFY),
    "client_encoding": (("auto", "utf8", "utf-8"), "Lowtide always speaks UTF-8"),
    "gssdelegation": (("0",), ""),
    "gssencmode": (("disable", "prefer"), _VERIFY),
    "hostaddr": ((), "Give the address as the host"),
    "max_protocol_version": (("3.0", "3.2", "latest"), ""),
    "min_protocol_version": (("3.0",), ""),
    "oauth_client_id": ((), ""),
    "oauth_client_secret": ((), ""),
    "oauth_issuer": ((), ""),
    "oauth_scope": ((), ""),
    "replication": (("0", "false", "no", "off"), ""),
    "require_auth": ((), _VERIFY),
    "requirepeer": ((), ""),
    "requiressl": (("0",), "Set sslmode=require"),
    "scram_client_key": ((), ""),
    "scram_server_key": ((), ""),
    "sslcertmode": (("allow",), ""),
    "sslcompression": (("0",), ""),
    "sslcrldir": ((), "Give one file as sslcrl"),
    "sslkeylogfile": ((), ""),
    "sslsni": (("1",), ""),
}


@dataclass(frozen=True)
class PostgresUrl:
    dsns: tuple[str, ...]
    """One for each host, for asyncpg. It reads `sslmode` and its kin, and sends the rest as settings of the server."""
    is_shuffled: bool
    connect_seconds: int | None
    """For each host but the one that is tried last."""
    last_host_seconds: int | None
    socket_options: tuple[tuple[int, int, int], ...]


def refused(message: str, suggestion: str = _FORM) -> Refusal:
    """The URL itself is never shown, since it holds a password."""
    return Refusal.of("valid-value", "LOWTIDE_DATABASE_URL", message, suggestion)


def parse_postgres_url(text: str, application_name: str) -> PostgresUrl:
    scheme, _, rest = text.strip().partition("://")
    if scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise refused("is not a PostgreSQL URL")
    login, rest = _split_login(rest)
    place, _, query = rest.partition("?")
    hosts, _, database = place.partition("/")
    given = {unquote(name): unquote(value) for name, _, value in (pair.partition("=") for pair in query.split("&"))}
    given = {name: value for name, value in given.items() if value}

    _drop_limited(given)
    _find_files(given)
    addresses = _addresses(hosts, given)
    given.setdefault("application_name", given.pop("fallback_application_name", application_name))
    writer = _choice(given, "target_session_attrs", "any", "read-write", "primary")
    # A standby is of no use to a service that writes.
    given["target_session_attrs"] = "read-write" if writer == "any" and len(addresses) > 1 else writer
    is_shuffled = _choice(given, "load_balance_hosts", "disable", "random") == "random"
    is_limit_given = "connect_timeout" in given
    connect_seconds = _number(given, "connect_timeout", CONNECT_SECONDS) or None
    last_host_seconds = connect_seconds if is_limit_given else LAST_HOST_SECONDS
    options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, min(1, _number(given, "keepalives", 1)))]
    for name, option in _SOCKET_OPTIONS.items():
        if value := _number(given, name, 0):
            if not hasattr(socket, option):
                raise refused(f"has {name}, which this system cannot set", "Remove it")
            options.append((socket.IPPROTO_TCP, getattr(socket, option), value))
    dsns = (f"postgresql://{login}/{database}?{urlencode({**address, **given})}" for address in addresses)
    return PostgresUrl(tuple(dsns), is_shuffled, connect_seconds, last_host_seconds, tuple(options))


def _split_login(text: str) -> tuple[str, str]:
    """A password may hold any punctuation but `@`."""
    login, at, rest = text.partition("@")
    user, colon, password = login.partition(":")
    if not at or "/" in user or "?" in user or ("/" in password and "=" in password.partition("?")[2]):
        return "", text  # the `@`, if any, is in a parameter
    if "@" in rest.partition("?")[0]:
        raise refused("is not a PostgreSQL URL")
    return f"{quote(unquote(user), safe='')}{colon}{quote(unquote(password), safe='')}@", rest


def _addresses(hosts: str, given: dict[str, str]) -> list[dict[str, str]]:
    names, ports = [], []
    for each in hosts.split(","):
        name, _, port = (each, "", "") if each.endswith("]") or ":" not in each else each.rpartition(":")
        names.append(unquote(name).strip("[]"))
        ports.append(port)
    names = given.pop("host").split(",") if "host" in given else names
    ports = given.pop("port").split(",") if "port" in given else ports
    if len(ports) not in (1, len(names)):
        raise refused(f"has {len(ports)} ports for {len(names)} hosts", "Give one port, or one for each host")
    if not all(port.isdecimal() and 0 < int(port) < 1 << 16 for port in ports if port):
        raise refused("has a port that is not a number from 1 to 65535")
    bracketed = (f"[{name}]" if ":" in name and not name.startswith(("/", "[")) else name for name in names)
    return [
        {key: value for key, value in (("host", name), ("port", port)) if value}
        for name, port in zip(bracketed, ports * len(names), strict=False)
    ]


def _drop_limited(given: dict[str, str]) -> None:
    for name, (values, instead) in _LIMITED.items():
        if name in given and given.pop(name).lower() not in values:
            suggestion = f"Remove it, or set it to {' or '.join(values)}" if values else "Remove it"
            what = f"a value of {name}" if values else name
            raise refused(
                f"has {what} that Lowtide cannot honour", f"{suggestion}. {instead}" if instead else suggestion
            )


def _find_files(given: dict[str, str]) -> None:
    if given.get("sslrootcert") == "system":
        given["sslmode"] = _choice(given, "sslmode", "verify-full")
        given["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    for name in _FILES:
        if name in given and not Path(given[name]).is_file():
            raise refused(f"has {name}={given[name]}, which is no file", "Mend the path")


def _choice(given: dict[str, str], name: str, default: str, *others: str) -> str:
    if (value := given.pop(name, default)) not in (default, *others):
        raise refused(f"has a value of {name} that Lowtide cannot honour", f"Use {' or '.join((default, *others))}")
    return value


def _number(given: dict[str, str], name: str, default: int) -> int:
    """As in libpq, what is below zero counts as zero."""
    try:
        return max(0, int(given.pop(name, default)))
    except ValueError:
        raise refused(f"has a value of {name} that is not a whole number", "Write it as digits") from None
