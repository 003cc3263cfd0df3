"""An operator's own rules, from the example package as pip installs it."""

import subprocess
import sys
from pathlib import Path

import pytest

from lowtide.errors import Refusal
from lowtide_hub.admission import validators
from lowtide_hub.plugins import rules_in_order
from tests.hub.conftest import Hub, on_sqlite, refused
from tests.hub.makers import cluster_body

EXAMPLE = Path(__file__).parents[2] / "examples" / "admission-rules"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder, EXAMPLE], check=True)
    return folder


@on_sqlite
@pytest.mark.parametrize(
    ("order", "rules"),
    [
        ((), ["cluster-mode"]),
        (("pinned-image",), ["cluster-mode", "pinned-image"]),
        (("pinned-image", "cluster-mode"), ["pinned-image", "cluster-mode"]),
    ],
)
async def test_installed_rules_run_when_and_where_the_settings_say(site, monkeypatch, hub_settings, order, rules):
    monkeypatch.syspath_prepend(site)
    settings = hub_settings.model_copy(update={"validators": order, "preparers": ("thread-count",)})
    async with Hub(settings).started() as hub:
        await hub.add("clusters", **cluster_body("gb"))
        reply = await hub.submit(image="python", deadline_minutes=600, cluster_size=0)
        assert [rule for rule, _ in refused(reply)] == rules
        reply = await hub.submit(image="python:3.13", deadline_minutes=600, cpu=2.5)
        assert reply.json()["spec"]["env"] == {"OMP_NUM_THREADS": "3"}


def test_settings_can_reorder_the_built_in_rules_but_not_remove_one():
    assert set(rules_in_order("validators", ["quota"], validators.BUILT_IN)) == set(validators.BUILT_IN)


@pytest.mark.parametrize(
    ("target", "said"),
    [("", "no entry point"), ("no_such_module:rule", "cannot be loaded"), ("json", "not a function")],
)
def test_a_rule_that_cannot_be_used_stops_the_hub_from_starting(tmp_path, monkeypatch, target, said):
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[lowtide.validators]\nmine = {target}\n" if target else "")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(Refusal, match=f"LOWTIDE_VALIDATORS: .*{said}"):
        rules_in_order("validators", ["mine"], validators.BUILT_IN)
