import pytest

SHORT_LIMITS = (
    "lowtide.cache.redis.ANSWER_SECONDS",
    "lowtide.service.http.CHECK_SECONDS",
    "lowtide.store.postgres_url.CONNECT_SECONDS",
    "lowtide_decision_engine.carbon.api.FIRST_CHECK_SECONDS",
    "lowtide_decision_engine.carbon.forecasts.FIRST_CHECK_SECONDS",
    "lowtide_decision_engine.carbon.forecasts.FIRST_USE_SECONDS",
    "lowtide_decision_engine.traffic.service.api.FIRST_USE_SECONDS",
    "lowtide_decision_engine.traffic.service.storage.CONNECT_SECONDS",
)
"""After these few seconds, an engine answers without a zone's first fetch, its tables or its cache."""


@pytest.fixture
def short_limits():
    """For a test in which a limit must run out."""


@pytest.fixture(autouse=True)
def _long_limits(request, monkeypatch):
    """A busy machine would miss the short ones."""
    if "short_limits" not in request.fixturenames:
        for limit in SHORT_LIMITS:
            monkeypatch.setattr(limit, 25)
