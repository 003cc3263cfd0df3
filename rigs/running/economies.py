"""Spares work that a service does once, and that the suite would do for each of the hundreds that it starts.

Nothing here is shared between tests, and services that run as real processes go without it.
"""

import gc
from collections.abc import Iterator
from functools import cached_property

import pytest
from fastapi._compat import ModelField


def pytest_configure() -> None:
    gc.set_threshold(20_000)


def pytest_collection_finish() -> None:
    """Modules and tests last for the whole run, so no collection needs to walk them."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _validators_on_demand() -> Iterator[None]:
    """FastAPI builds a validator for each parameter and reply of each route, twice, and a test uses few of them."""
    build = ModelField.__post_init__

    def built(field: ModelField) -> object:
        build(field)
        return vars(field)["_type_adapter"]

    on_demand = cached_property(built)
    on_demand.__set_name__(ModelField, "_type_adapter")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ModelField, "__post_init__", lambda _: None)
        patch.setattr(ModelField, "_type_adapter", on_demand, raising=False)
        yield
