"""Names that users choose. They appear in URLs and labels, so they keep to a safe alphabet."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from lowtide.values import Text

DEFAULT_GROUP = "default"
_PATTERN = r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?"
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"


def _is_a_name(text: str) -> str:
    if not re.fullmatch(_PATTERN, text):
        raise ValueError(
            "is not a valid name; use letters, digits, '-', '_' and '.', with a letter or digit at each end"
        )
    return text


Name = Annotated[str, Field(max_length=253, json_schema_extra={"pattern": f"^{_PATTERN}$"}), AfterValidator(_is_a_name)]
GpuName = Annotated[Name, Field(max_length=63), AfterValidator(str.lower)]
"""A type of GPU. `A100` is `a100`."""


def _is_a_dns_label(text: str) -> str:
    if not re.fullmatch(_DNS_LABEL, text):
        raise ValueError("is not a name that Kubernetes allows; use up to 63 lower-case letters, digits and '-'")
    return text


DnsLabel = Annotated[str, AfterValidator(_is_a_dns_label)]


def is_kubernetes_name(text: str) -> bool:
    return all(re.fullmatch(_DNS_LABEL, label) for label in text.split("."))


def _is_a_kubernetes_name(text: str) -> str:
    for label in text.split("."):
        _is_a_dns_label(label)
    return text


KubernetesName = Annotated[str, Field(max_length=253), AfterValidator(_is_a_kubernetes_name)]


def _starts_a_kubernetes_name(text: str) -> str:
    if wrong := re.search(r"[^a-z0-9.-]", text):
        cause = f"has {wrong[0]!r}"
    elif text.startswith(("-", ".")):
        cause = f"starts with {text[0]!r}"
    elif wrong := re.search(r"\.\.|\.-|-\.", text):
        cause = f"has {wrong[0]!r}"
    else:
        return text
    raise ValueError(
        f"{cause}, which Kubernetes does not allow in a name; use lower-case letters, digits and '-', as in nightly-"
    )


NamePrefix = Annotated[str, AfterValidator(_starts_a_kubernetes_name)]


def _is_a_label_key(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    return bool(re.fullmatch(_LABEL, name)) and (not slash or is_kubernetes_name(prefix))


def check_labels(labels: dict[str, str]) -> dict[str, str]:
    for key, value in labels.items():
        if not _is_a_label_key(key):
            raise ValueError(f"has {key!r}, which is not a label's key; write it as in example.com/pool")
        if value and not re.fullmatch(_LABEL, value):
            raise ValueError(f"has {value!r}, which is not a label's value; use up to 63 letters, digits and '-_.'")
    return labels


def _is_a_key_pattern(pattern: str) -> str:
    if not _is_a_label_key(pattern.replace("*", "x")):
        raise ValueError("is not a key; write it as in example.com/pool, with * for any text")
    return pattern


Labels = Annotated[dict[str, str], AfterValidator(check_labels)]
KeyPattern = Annotated[str, Field(max_length=317), AfterValidator(_is_a_key_pattern)]


def why_not_absolute(path: str) -> tuple[str, str] | None:
    """What is wrong with a path to mount at, and a suggestion."""
    if not path.startswith("/"):
        return "is not an absolute path", "Start it with /"
    if ".." in path.split("/"):
        return "climbs out of its folder by '..'", "Write the path without '..'"
    if plain_path(path) == "/" or ":" in path:
        return "is the root, or holds a colon, which no container can mount", "Use a path such as /data"
    return None


def plain_path(path: str) -> str:
    return "/" + "/".join(part for part in path.split("/") if part not in ("", "."))


def _is_absolute(path: str) -> str:
    if wrong := why_not_absolute(path):
        raise ValueError("; ".join(wrong))
    return plain_path(path)


def _is_relative(path: str) -> str:
    return _is_absolute(f"/{path}")[1:]


AbsolutePath = Annotated[Text, Field(max_length=4096), AfterValidator(_is_absolute)]
RelativePath = Annotated[Text, Field(max_length=4096), AfterValidator(_is_relative)]
