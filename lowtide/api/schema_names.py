"""Fixed names in the OpenAPI schema for enums that share a name, which pydantic would tell apart by their modules."""

from enum import StrEnum
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema


def published_as(full_name: str) -> Any:
    """A `__get_pydantic_core_schema__` that keeps the name by which generated clients know an enum."""

    def schema(kind: type[StrEnum], _source: type, _handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.enum_schema(kind, list(kind), sub_type="str", ref=full_name)

    return classmethod(schema)
