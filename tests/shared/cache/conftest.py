import pytest


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """A busy machine may keep Redis from answering within the usual limit."""
    monkeypatch.setattr("lowtide.cache.redis.ANSWER_SECONDS", 30)
