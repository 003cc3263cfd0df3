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
