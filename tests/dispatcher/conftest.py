import pytest

from tests.dispatcher.fake_hub import FakeHub


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Its dispatchers know no cluster of the machine that runs the tests."""
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    return FakeHub()
