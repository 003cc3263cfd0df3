"""What whoever operates the services relies on."""

import json

from prometheus_client.parser import text_string_to_metric_families

from rigs.hub import fresh_id
from rigs.waiting import until


def test_every_service_shows_its_health_and_metrics_without_a_token(fleet):
    def once_ready(service):
        """A check that takes over two seconds fails, as it may on a busy machine."""
        return until(lambda: (reply := fleet.http.get(f"{fleet.url(service)}/readyz")).is_success and reply)

    for service in fleet.listening:
        alive, metrics = (fleet.http.get(f"{fleet.url(service)}/{path}") for path in ("healthz", "metrics"))
        ready = once_ready(service)

        assert (alive.status_code, ready.status_code, metrics.status_code) == (200, 200, 200), service
        assert set(ready.json()["checks"].values()) == {"ok"}, service
        families = text_string_to_metric_families(metrics.text)
        assert any(family.name.startswith("lowtide_") and family.samples for family in families), service


def test_other_routes_need_the_token(fleet):
    for url in (f"{fleet.url('hub')}/hub/appwrappers", f"{fleet.url('decision-engine')}/forecast/DEMO-WIND"):
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            response = fleet.http.get(url, headers=headers)
            assert (response.status_code, response.headers["content-type"]) == (401, "application/problem+json")
        assert fleet.http.get(url, headers=fleet.hub.http.headers).status_code == 200


def test_a_local_job_inherits_none_of_the_servers_settings(fleet):
    fleet.hub.add_cluster("here", carbon_intensity=100)
    job_id = fleet.hub.submit(command=["env"], env={"MODE": "full"})
    fleet.hub.ended(job_id)

    names = {line.partition("=")[0] for line in fleet.hub.logs(job_id).splitlines()}
    assert "MODE" in names
    assert names & fleet.env.keys() <= {"PATH", "HOME", "LANG"}


def test_sigterm_stops_each_server_cleanly_and_leaves_a_json_log_with_no_token(fleet):
    fleet.hub.add_cluster("here", carbon_intensity=100)
    job_id = fresh_id("busy")
    fleet.hub.running(fleet.hub.submit(job_id=job_id, command=fleet.held_command(job_id)))

    outcomes = {server: fleet.stop(server) for server in fleet.servers}

    for server, outcome in outcomes.items():
        assert outcome.code == 0, outcome
        assert outcome.err, f"{server} logged nothing"
        for run in fleet.servers[server]:
            assert "Traceback" not in run.err
            assert fleet.token not in run.out + run.err
            assert all({"timestamp", "level", "event"} <= json.loads(line).keys() for line in run.err.splitlines())
