import fnmatch
import shutil

import pytest

from tests.compatibility import crds


@pytest.fixture
def breaks_of(tmp_path, monkeypatch):
    """Of one edit to the chart's own files."""
    before = crds.described()
    monkeypatch.setattr(crds, "FOLDER", shutil.copytree(crds.FOLDER, tmp_path / "crds"))

    def edit(file, old, new):
        path = crds.FOLDER / f"{file}.yaml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return [f"{each.kind}: {each.name}" for each in crds.breaks(before, crds.described())]

    return edit


@pytest.mark.parametrize(
    ("file", "old", "new", "found"),
    [
        ("ensemble", "kind: Ensemble", "kind: Group", "Removed: Ensemble"),
        ("ensemble", "served: true", "served: false", "Removed: lowtide.dev/v1alpha1 Ensemble"),
        ("ensemble", "group: lowtide.dev", "group: other.dev", "Removed: lowtide.dev/v1alpha1 Ensemble"),
        ("ensemble", "scope: Namespaced", "scope: Cluster", "New type: Ensemble"),
        ("ensemble", "shortNames: [ens]", "shortNames: []", "Removed: kubectl get ens"),
        ("ensemble", " model_from:", " like:", "Removed: Ensemble.spec.model_from"),
        ("ensemble", "required: [spec]", "required: [spec, kind]", "Stricter: Ensemble.kind"),
        ("ensemble", "rule: self == oldSelf", "rule: self != oldSelf", "Stricter: Ensemble.spec.deadline"),
        ("ensemble", "unknown-fields: true", "unknown-fields: false", "Stricter: Ensemble.spec.algorithm.options"),
        ("ensemble", " phase:", " state:", "Removed: Ensemble.status.phase"),
        ("trafficschedule", "[pP]", "p", "Stricter: TrafficSchedule.spec.scheduler.throttleIntensityFloor"),
        ("trafficschedule", "default: 1}", "default: 2}", "New default: TrafficSchedule.spec.*.minReplicaCount"),
        ("trafficschedule", "maximum: 10000", "maximum: 10", "Stricter: TrafficSchedule.spec.*.maxReplicaCount"),
    ],
)
def test_what_would_stop_a_manifest_or_its_reader_is_a_break(breaks_of, file, old, new, found):
    assert fnmatch.filter(breaks_of(file, old, new), found)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("ensemble", "shortNames: [ens]", "shortNames: [ens, en]"),
        ("ensemble", "message: cannot be changed", "message: is fixed"),
        ("trafficschedule", "maximum: 10000", "maximum: 20000"),
        ("trafficschedule", "$'\n", "$|^auto$'\n"),
    ],
)
def test_what_a_manifest_can_ignore_is_no_break(breaks_of, file, old, new):
    assert breaks_of(file, old, new) == []
