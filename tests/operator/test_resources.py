"""The two custom resources, on a real API server."""

import pytest

from rigs.waiting import until
from tests.hub.makers import cluster_body
from tests.operator.manifests import ensemble, schedule, secret

pytestmark = pytest.mark.slow

SWEEP = ("Ensemble", "sweep")


def test_a_schedule_takes_numbers_or_strings_and_refuses_bad_values(kubectl):
    def code(**spec):
        return kubectl.try_apply(schedule(**spec), dryRun="All").status_code

    for good in (0.15, "0.15", 0, "1"):
        assert code(scheduler={"targetError": good, "creditMin": "-0.5", "throttleIntensityFloor": "p20"}) == 201
    for key, bad in (
        ("targetError", 1.5),
        ("targetError", "1.5"),
        ("targetError", "low"),
        ("creditMin", 1),
        ("creditMin", "1"),
        ("validFor", -1),
        ("policy", "greedy"),
        ("targetError", " 10 "),
    ):
        assert code(scheduler={key: bad}) == 422, (key, bad)
    assert code(target={"autoscaling": {"minReplicaCount": 5, "maxReplicaCount": 2}}) == 422
    assert code(router={"resources": {"requests": {"cpu": "lots"}}}) == 422
    assert code(scheduler={"targetErorr": 0.1}) >= 400


def test_a_namespace_runs_ensembles_as_its_team_and_never_as_the_admin(site, kubectl):
    site.start()
    site.call("hub", "POST", "/hub/clusters", cluster_body("here", geolocation="GB"))
    token = site.call("hub", "POST", "/hub/teams", {"name": "red"})["token"]
    kubectl.apply(ensemble())
    kubectl.await_reasons(*SWEEP, Synced="NoTeam")
    kubectl.apply(secret("lowtide-team", token=site.fleet.env["LOWTIDE_TOKEN"]))
    until(lambda: "admin's token" in str(kubectl.status(*SWEEP)))
    assert site.call("hub", "GET", "/hub/ensembles")["ensembles"] == []

    kubectl.apply(secret("lowtide-team", token=token), ensemble("bad", algorithm={"name": "unheard-of"}))
    kubectl.await_reasons(*SWEEP, Synced="Synced")
    kubectl.await_reasons("Ensemble", "bad", Synced="Refused")
    path = f"/hub/ensembles/{kubectl.status(*SWEEP)['name']}"

    def counts():
        return {each["name"]: each["count"] for each in site.call("hub", "GET", path)["jobs"]}

    assert site.call("hub", "GET", path)["team"] == kubectl.status(*SWEEP)["team"] == "red"
    jobs = [{"name": "nap", "command": ["sleep", "600"], "count": 5}, {"name": "more", "command": ["true"]}]
    kubectl.apply(ensemble(jobs=jobs, paused=True))
    until(lambda: kubectl.status(*SWEEP)["phase"] == "Paused" and counts() == {"nap": 5, "more": 1})
    kubectl.apply(ensemble(jobs=jobs))
    until(lambda: kubectl.status(*SWEEP)["phase"] == "Running")
    assert counts() == {"nap": 5, "more": 1}
    assert kubectl.try_apply(ensemble(jobs=jobs, check_seconds=9)).status_code == 422
    assert kubectl.try_apply(ensemble()).status_code == 422
    kubectl.apply(ensemble(jobs=[jobs[0], {"name": "more", "command": ["false"]}]))
    kubectl.await_reasons(*SWEEP, Synced="Refused")

    kubectl.delete("Secret", "lowtide-team")
    kubectl.delete("Ensemble")
    until(lambda: not kubectl.get(*SWEEP) and not kubectl.get("Ensemble", "bad"))
    assert site.call("hub", "GET", path)["status"]["phase"] == "Cancelled"


def test_an_ensemble_that_has_ended_shows_its_receipt_and_is_let_go(site, kubectl):
    site.start()
    site.call("hub", "POST", "/hub/clusters", cluster_body("here", geolocation="GB"))
    token = site.call("hub", "POST", "/hub/teams", {"name": "red"})["token"]
    kubectl.apply(secret("lowtide-team", token=token), ensemble())
    name = until(lambda: kubectl.status(*SWEEP).get("name"))
    site.call("hub", "DELETE", f"/hub/ensembles/{name}")
    until(lambda: "receipt" in kubectl.status(*SWEEP) and "finalizers" not in kubectl.get(*SWEEP)["metadata"])
    assert kubectl.status(*SWEEP)["phase"] == "Cancelled"
