import json
import socket

import pytest

from lowtide.api.clusters import ClusterRecord
from lowtide_cli.doctor.judging import judge_carbon, judge_clusters
from rigs.ports import LOOPBACK, free_port

SECRET = "hunter2hunter2"
SERVERS = ("PostgreSQL", "RabbitMQ", "Redis")


def examine(fleet, **settings):
    """The exit code, and each check's last finding, or its failure."""
    outcome = fleet.run("doctor", "--json", **settings)
    assert outcome.err == ""
    assert SECRET not in outcome.out
    report = json.loads(outcome.out)
    assert report["ok"] == (outcome.code == 0)
    assert all(each["mend"] for each in report["checks"] if each["status"] == "failed")
    return outcome.code, {
        each["check"]: each for each in sorted(report["checks"], key=lambda f: f["status"] == "failed")
    }


def having(status, found):
    return {check for check, each in found.items() if each["status"] == status}


def everything_at(port, password=SECRET):
    place = f"me:{password}@{LOOPBACK}:{port}"
    schemes = {
        "URL": "http",
        "ENGINE_URL": "http",
        "DATABASE_URL": "postgresql",
        "AMQP_URL": "amqp",
        "REDIS_URL": "redis",
    }
    return {f"LOWTIDE_{name}": f"{scheme}://{place}" for name, scheme in schemes.items()} | {"LOWTIDE_TOKEN": SECRET}


def test_with_no_hub_it_says_how_to_start_one_and_makes_nothing(alone):
    outcome = alone.run("doctor", LOWTIDE_SLOT_SECOND=5, LOWTIDE_DATABASE_URL=f"sqlite:///{alone.folder}/a.db")
    assert outcome.code == 1
    assert "Mend: Start one with `lowtide up`" in outcome.out
    assert "Rename it to LOWTIDE_SLOT_SECONDS" in outcome.out
    assert not alone.data_dir.exists()
    assert not (alone.folder / "a.db").exists()


def test_a_sound_fleet_passes_with_a_warning_of_synthetic_carbon(up):
    up.hub.add_cluster("windy", geolocation="DEMO-WIND")
    code, found = examine(up, LOWTIDE_ENGINE_URL=up.url("decision-engine"))
    assert code == 0, found
    assert having("ok", found) >= {"settings", "data folder", "hub", "token", "decision engine", "cluster clean"}
    assert "from synthetic, 0s old" in found["carbon DEMO-WIND"]["detail"]
    assert "carbon DEMO-WIND" in having("warning", found)


def test_a_cluster_out_of_reach_and_a_zone_with_no_answer_fail(up):
    up.hub.add_cluster("london", geolocation="GB", executor="kubernetes")
    code, found = examine(up)
    assert (code, having("failed", found)) == (1, {"cluster london", "carbon GB"})


def test_a_wrong_token_fails(up):
    assert having("failed", examine(up, LOWTIDE_TOKEN=SECRET)[1]) == {"token"}


def test_the_engine_is_not_taken_for_a_hub_and_still_tells_of_carbon(up):
    engine = up.url("decision-engine")
    _, found = examine(up, LOWTIDE_URL=engine, LOWTIDE_ENGINE_URL=engine, LOWTIDE_CARBON_SOURCES='{"GB": ["neso"]}')
    assert having("failed", found) == {"hub", "carbon GB"}
    assert "not as a hub would" in found["hub"]["detail"]
    assert "decision engine" in having("ok", found)


def test_closed_ports_each_fail(alone):
    _, found = examine(alone, **everything_at(free_port()))
    assert having("failed", found) == {*SERVERS, "hub", "decision engine"}


def test_a_password_that_breaks_its_url_is_not_shown(alone):
    _, found = examine(alone, **everything_at(free_port(), f"{SECRET}/x") | {"LOWTIDE_TOKEN": None})
    assert having("failed", found) >= {*SERVERS, "hub"}


def test_bad_settings_and_a_bad_data_folder_are_named(alone):
    config = alone.write("config.yaml", "slot_secs: 5")
    _, found = examine(alone, LOWTIDE_CONFIG=config, LOWTIDE_DATA_DIR=config, LOWTIDE_TOKEN=f"{SECRET}\nmore")
    assert "slot_seconds" in found["settings"]["mend"]
    assert "is not a folder" in found["data folder"]["detail"]


def test_a_broken_config_file_is_not_quoted(alone):
    _, found = examine(alone, LOWTIDE_CONFIG=alone.write("config.yaml", f'token: "{SECRET}\n: ['))
    assert having("failed", found) == {"settings"}


def test_a_cluster_that_no_dispatcher_serves_fails():
    silent = ClusterRecord.model_construct(name="a", status="unknown", message="", warnings=())
    [finding] = judge_clusters([silent])
    assert finding.status == "failed"
    assert "lowtide serve dispatcher" in finding.mend


def test_sound_carbon_shows_its_source_and_age():
    finding = judge_carbon("GB", {"source": "neso", "age_seconds": 300, "synthetic": False, "note": ""})
    assert (finding.status, finding.detail) == ("ok", "from neso, 5m old")


@pytest.mark.slow
def test_servers_that_hang_are_given_up_on(alone):
    with socket.create_server((LOOPBACK, 0)) as silent:
        _, found = examine(alone, **everything_at(silent.getsockname()[1]))
    assert having("failed", found) == {*SERVERS, "hub", "decision engine"}


@pytest.mark.slow
def test_real_servers_pass_and_a_lone_hub_misses_its_engine_and_dispatcher(alone, postgres_url, amqp_url, redis_url):
    alone.env |= {"LOWTIDE_DATABASE_URL": postgres_url, "LOWTIDE_AMQP_URL": amqp_url, "LOWTIDE_REDIS_URL": redis_url}
    alone.define_service("hub").start().hub.add_cluster("here", carbon_intensity=100)
    _, found = examine(alone)
    assert having("ok", found) >= {*SERVERS, "hub", "token"}
    assert having("failed", found) == {"decision engine", "cluster here"}
