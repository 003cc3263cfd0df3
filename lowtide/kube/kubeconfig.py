"""Which contexts this process has, found as kubectl finds them and followed as the files change."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from lowtide.errors import Unavailable

IN_CLUSTER = "in-cluster"

Entry = dict[str, Any]
"""A context, a cluster or a user, with its paths made absolute."""

_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class Edition:
    """The kubeconfig files at one moment."""

    stamps: tuple[object, ...] = ()
    entries: Mapping[tuple[str, str], Entry] = field(default_factory=dict, repr=False)
    """By kind and name. Of two alike, the one in the earlier file."""
    contexts: tuple[str, ...] = ()
    flaws: tuple[str, ...] = ()
    default_context: str = IN_CLUSTER
    """The files' current one, if they name any."""

    def namespace_of(self, context: str) -> str | None:
        namespace = self.entries.get(("context", context), {}).get("namespace")
        return str(namespace) if namespace else None

    def entries_of(self, context: str) -> tuple[Entry, Entry]:
        """Its cluster and its user."""
        names = self.entries["context", context]
        cluster, user = (("cluster", str(names.get("cluster"))), ("user", str(names.get("user"))))
        for kind, name in (cluster, user) if names.get("user") else (cluster,):
            if (kind, name) not in self.entries:
                raise Unavailable(f"the kubeconfig has no {kind} {name!r}")
        return self.entries[cluster], self.entries.get(user, {})

    def why_not(self, context: str) -> str | None:
        if context in self.contexts:
            return None
        known = f"its contexts are {', '.join(self.contexts)}" if self.contexts else "it has no contexts"
        known += "".join(f"; {flaw}" for flaw in self.flaws)
        if context == IN_CLUSTER:
            return f"the service is not in a Pod, so {IN_CLUSTER} means nothing ({known}); use another --context"
        return (
            f"the service's kubeconfig has no context {context!r} ({known}); "
            "name one with --context, or add it to a file in the service's KUBECONFIG"
        )


class Kubeconfig:
    def __init__(self, environment: Mapping[str, str]) -> None:
        names = environment.get("KUBECONFIG") or "~/.kube/config"
        self._paths = [Path(os.path.expanduser(name)) for name in names.split(os.pathsep) if name]  # noqa: PTH111
        self._in_pod = bool(environment.get("KUBERNETES_SERVICE_HOST"))
        self._edition: Edition | None = None

    def current(self) -> Edition:
        stamps = tuple(_stamp(path) for path in self._paths)
        if not self._edition or stamps != self._edition.stamps:
            self._edition = self._read(stamps)
        return self._edition

    def _read(self, stamps: tuple[object, ...]) -> Edition:
        entries, flaws, current = dict[tuple[str, str], Entry](), [], None
        for path in self._paths:
            try:
                if document := yaml.safe_load(path.read_bytes()):
                    entries = _entries_in(document, path.absolute().parent) | entries
                    current = current or document.get("current-context")
            except OSError as error:
                flaws.append(f"{path}: {error.strerror}")
            except yaml.MarkedYAMLError as error:
                flaws.append(f"{path} is not a valid kubeconfig: {_where(error)}")
            except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
                flaws.append(f"{path} is not a valid kubeconfig")  # the parser's own words may quote a token
        contexts = {name for kind, name in entries if kind == "context"} | ({IN_CLUSTER} if self._in_pod else set())
        return Edition(stamps, entries, tuple(sorted(contexts)), tuple(flaws), str(current or IN_CLUSTER))


def _where(error: yaml.MarkedYAMLError) -> str:
    """The line at fault, with none of its text, which may be a token."""
    cause = "has a tab where YAML needs spaces" if "'\\t'" in (error.problem or "") else "is not YAML"
    return f"line {error.problem_mark.line + 1} {cause}" if error.problem_mark else f"it {cause}"


def _entries_in(document: Mapping[str, Any], folder: Path) -> dict[tuple[str, str], Entry]:
    entries = {}
    for kind in ("context", "cluster", "user"):
        for named in document.get(f"{kind}s") or ():
            entry = dict(named.get(kind) or {})
            entry |= {key: str(folder / entry[key]) for key in _PATHS if entry.get(key)}
            if os.sep in (command := (entry.get("exec") or {}).get("command", "")):
                entry["exec"] = entry["exec"] | {"command": str(folder / command)}
            entries[kind, str(named["name"])] = entry
    return entries


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
