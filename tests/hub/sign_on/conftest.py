"""A hub that trusts two small issuers: one for people, and one for workloads under the name `ci`."""

import pytest

from rigs.issuer import open_issuer
from tests.hub.makers import NOON
from tests.hub.sign_on.makers import trusting


@pytest.fixture
def issuer():
    with open_issuer(NOON) as opened:
        yield opened


@pytest.fixture
def ci():
    with open_issuer(NOON) as opened:
        yield opened


@pytest.fixture
def hub_settings(request, tmp_path, issuer, ci):
    """On SQLite, unless a test asks for PostgreSQL."""
    url = request.getfixturevalue("postgres_url") if getattr(request, "param", "") == "postgresql" else None
    workloads = {"ci": {"issuer": ci.url, "audience": "lowtide"}}
    return trusting(issuer.url, data_dir=tmp_path, database_url=url, oidc_workload_issuers=workloads)
