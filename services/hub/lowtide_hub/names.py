"""Names that users choose. They appear in URLs and labels, so they keep to a safe alphabet."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

_PATTERN = r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?"


def _is_a_name(text: str) -> str:
    if not re.fullmatch(_PATTERN, text):
        raise ValueError(
            "is not a valid name; use letters, digits, '-', '_' and '.', with a letter or digit at each end"
        )
    return text


Name = Annotated[str, Field(max_length=253, json_schema_extra={"pattern": f"^{_PATTERN}$"}), AfterValidator(_is_a_name)]


def _is_a_dns_label(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", text):
        raise ValueError("is not a name that Kubernetes allows; use up to 63 lower-case letters, digits and '-'")
    return text


DnsLabel = Annotated[str, AfterValidator(_is_a_dns_label)]
