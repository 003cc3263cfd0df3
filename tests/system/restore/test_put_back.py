"""However its database is put back, Lowtide notices, runs nothing twice, and goes on working."""

import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from rigs import postgres as postgres_rig
from rigs import sqlite
from rigs.conda import conda_bin
from rigs.fleet import open_fleet
from rigs.hub import PATIENCE_SECONDS, gate_of
from rigs.waiting import block_on, until
from tests.hub.ensembles.simulation import body as ensemble_body
from tests.hub.ensembles.simulation import group, member
from tests.shared.test_writable import sql

pytestmark = pytest.mark.slow

LATER = "2099-01-01T00:00:00Z"


class Command:
    def save(self, fleet):
        assert fleet.run("backup", "saved.zip").code == 0

    def put_back(self, fleet):
        assert fleet.run("restore", "saved.zip", "--replace").code == 0


class CopiedFile:
    def save(self, fleet):
        command = [conda_bin(*sqlite.PACKAGES) / "sqlite3", fleet.data_dir / "hub.db", ".backup saved.db"]
        subprocess.run(command, cwd=fleet.folder, check=True)

    def put_back(self, fleet):
        shutil.copy(fleet.folder / "saved.db", fleet.data_dir / "hub.db")


class WholeFolder:
    def save(self, fleet):
        fleet.stop("up")
        subprocess.run(["cp", "-a", fleet.data_dir, fleet.folder / "saved"], check=True)
        fleet.start()

    def put_back(self, fleet):
        shutil.rmtree(fleet.data_dir)
        subprocess.run(["cp", "-a", fleet.folder / "saved", fleet.data_dir], check=True)


class PgRestore:
    def save(self, fleet):
        self._run(fleet, "pg_dump", "--format=custom", "--file=saved.dump")

    def put_back(self, fleet):
        self._run(fleet, "pg_restore", "--clean", "--no-owner", "saved.dump")

    def _run(self, fleet, program, *arguments):
        command = [conda_bin(*postgres_rig.PACKAGES) / program, "-d", fleet.env["LOWTIDE_DATABASE_URL"], *arguments]
        subprocess.run(command, cwd=fleet.folder, check=True)


class Snapshot:
    """The rows go back inside the same tables, so that only a cluster's counter can tell."""

    EACH = """DO $$ DECLARE t text; BEGIN SET LOCAL session_replication_role = replica;
        FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP EXECUTE format('{}', t); END LOOP;
    END $$"""

    def save(self, fleet):
        copy = self.EACH.format("CREATE TABLE saved.%1$I AS TABLE %1$I")
        block_on(sql(self._url(fleet), "CREATE SCHEMA saved", "BEGIN ISOLATION LEVEL REPEATABLE READ", copy, "COMMIT"))

    def put_back(self, fleet):
        block_on(sql(self._url(fleet), self.EACH.format("DELETE FROM %1$I; INSERT INTO %1$I TABLE saved.%1$I")))

    def _url(self, fleet):
        return fleet.env["LOWTIDE_DATABASE_URL"]


@contextmanager
def up(url=None, **settings):
    with open_fleet(LOWTIDE_DATABASE_URL=url, **settings) as fleet:
        yield fleet.define_up().start()


def started(fleet, job_id):
    until(lambda: fleet.starts_of(job_id), PATIENCE_SECONDS, f"{job_id} to start")
    fleet.hub.running(job_id)


def submit(fleet, job_id, **fields):
    fleet.hub.submit(job_id=job_id, command=fleet.held_command(job_id), **fields)


def finish(fleet, job_id):
    fleet.release(job_id)
    assert fleet.hub.ended(job_id)["status"]["phase"] == "Completed"


def forget_run(fleet, job_id):
    """As the dispatcher does some minutes after a run's end."""
    [attempt] = fleet.hub.job(job_id)["status"]["attempts"]
    shutil.rmtree(fleet.data_dir / "spool" / "local-here" / attempt["run"]["run_id"])


def waits_held(hub, job_id):
    return hub.once(job_id, lambda record: record["status"]["held"] and gate_of(record)["status"] == "closed", "held")


def restore_record(fleet):
    return fleet.hub.send("GET", "restore").json()


@pytest.mark.parametrize(
    ("way", "is_postgresql"),
    [(Command, False), (Command, True), (CopiedFile, False), (WholeFolder, False), (PgRestore, True), (Snapshot, True)],
)
def test_nothing_runs_twice_and_the_cluster_works_after_a_restore(way, is_postgresql, request):
    with up(request.getfixturevalue("postgres_url") if is_postgresql else None) as fleet:
        hub = fleet.hub
        hub.add_cluster("here", cpu=3, carbon_intensity=100)
        hub.send("POST", "teams", {"name": "red"})
        for job_id in ("ends", "outlasts"):
            submit(fleet, job_id)
            started(fleet, job_id)
        submit(fleet, "next", cpu=2)  # it starts when room comes free
        submit(fleet, "later", not_before=LATER)
        way().save(fleet)

        finish(fleet, "ends")
        started(fleet, "next")
        finish(fleet, "next")
        forget_run(fleet, "ends"), forget_run(fleet, "next")
        hub.send("POST", "appwrappers/later/start-now")
        started(fleet, "later")
        hub.send("DELETE", "teams/red/tokens")
        fleet.stop("up")
        way().put_back(fleet)
        fleet.start()

        for job_id in ("ends", "next"):
            assert "database was restored" in waits_held(hub, job_id)["status"]["message"]
        submit(fleet, "new")
        finish(fleet, "new")
        finish(fleet, "outlasts")
        if way is WholeFolder:  # its run's folder went with the spool
            hub.cancel("later")
        else:
            finish(fleet, "later")
        [token] = restore_record(fleet)["tokens"]
        if (way, is_postgresql) == (Command, False):  # what the commands say does not depend on the way
            assert token["token_id"] in fleet.run("held", "list").out
            assert "(held)" in fleet.run("jobs").out
            assert "lowtide held" in " ".join(fleet.run("explain", "next").out.split())
            assert "database was restored" in fleet.run("doctor").out
        assert "restored" in str(hub.send("GET", "fleet").json()["warnings"])
        assert {fleet.starts_of(job_id) for job_id in ("ends", "outlasts", "next", "later", "new")} == {1}

        assert fleet.run("held", "confirm", "ends").code == 0
        assert fleet.run("held", "cancel", "--all").out.split() == ["next", "cancelled"]
        assert hub.ended("ends")["status"]["phase"] == "Completed"
        assert (fleet.starts_of("ends"), fleet.starts_of("next")) == (2, 1)
        assert not restore_record(fleet)["needs_review"]


def test_a_local_cluster_works_again_when_only_the_database_is_left():
    with up() as fleet:
        fleet.hub.add_cluster("here", cpu=1, carbon_intensity=100)
        submit(fleet, "was-running")
        started(fleet, "was-running")
        CopiedFile().save(fleet)
        finish(fleet, "was-running")
        fleet.stop("up")
        shutil.rmtree(fleet.data_dir / "spool")
        CopiedFile().put_back(fleet)

        submit(fleet.start(), "new")
        finish(fleet, "new")

        waits_held(fleet.hub, "was-running")
        assert fleet.hub.send("GET", "clusters/here").json()["status"] == "ready"
        assert fleet.starts_of("was-running") == 1


def test_a_hub_that_runs_through_a_restore_notices_it_and_lists_the_runs_it_has_forgotten(postgres_url):
    with up(postgres_url) as fleet:
        fleet.hub.add_cluster("here", carbon_intensity=100)
        submit(fleet, "later", not_before=LATER)
        Snapshot().save(fleet)
        fleet.hub.send("POST", "appwrappers/later/start-now")
        finish(fleet, "later")
        submit(fleet, "forgotten")
        started(fleet, "forgotten")

        Snapshot().put_back(fleet)

        assert fleet.hub.ended("later")["status"]["phase"] == "Completed"
        assert until(lambda: restore_record(fleet)["unknown_runs"]) == [
            {"job_id": "forgotten", "team": "admin", "cluster": "here"}
        ]
        assert fleet.starts_of("later") == 1


def test_a_held_ensemble_takes_over_the_runs_of_tasks_launched_after_the_backup():
    with up() as fleet:
        hub, marks = fleet.hub, fleet.write("marks", "")
        hub.add_cluster("here", carbon_intensity=100)
        script = 'echo "$LOWTIDE_JOB_ID" >>"$0"; while [ -e "$1" ]; do sleep 0.1; done'
        command = ["sh", "-c", script, str(marks), str(fleet.write("tasks.hold", ""))]
        body = ensemble_body(members=[member(cluster="here", max_size=1)], jobs=[group(count=3, command=command)])
        hub.send("POST", "ensembles", body | {"check_seconds": 1})
        until(marks.read_text, PATIENCE_SECONDS)
        Command().save(fleet)
        fleet.release("tasks")
        hub.ensemble_ended("e")
        fleet.stop("up")
        Command().put_back(fleet)
        fleet.start()

        assert hub.ensemble("e")["status"]["phase"] == "Paused"
        assert hub.http.post("ensembles/e/resume").status_code == 409
        assert fleet.run("held", "confirm", "--ensemble", "e").code == 0

        assert hub.ensemble_ended("e")["counts"]["succeeded"] == 3
        assert len(marks.read_text().split()) == 3


def test_a_cluster_keeps_the_counter_so_a_new_dispatcher_is_no_restore_and_still_sees_one(
    postgres_url, control_planes, kube_namespace
):
    plane = control_planes["c1"]
    with up(postgres_url, KUBECONFIG=plane.kubeconfig) as fleet:
        hub, on_kube = fleet.hub, {"executor": "kubernetes", "kubeconfig_context": plane.context}
        plane.add_node("roomy", cpu=16, mem_gb=64)
        hub.add_cluster("kube", carbon_intensity=100, namespace=kube_namespace, **on_kube)

        def as_a_new_pod(meanwhile=lambda _: None):
            fleet.stop("up")
            shutil.rmtree(fleet.data_dir / "spool")
            meanwhile(fleet)
            fleet.start()

        def dispatched(job_id):
            return hub.once(job_id, lambda record: record["status"]["dispatched"], "to have a Job")

        hub.submit(job_id="a", image="busybox:1", command=["true"], not_before=LATER)
        Snapshot().save(fleet)
        as_a_new_pod()
        hub.send("POST", "appwrappers/a/start-now")
        [first] = dispatched("a")["status"]["attempts"]
        assert restore_record(fleet)["noticed_at"] is None

        as_a_new_pod(Snapshot().put_back)
        hub.http.post("appwrappers/a/start-now")  # refused if it is held by now
        hub.submit(job_id="new", image="busybox:1", command=["true"])  # new work comes before the cluster is heard

        assert not dispatched("new")["status"]["held"]
        hub.once("a", lambda record: first["run"] in [each["run"] for each in record["status"]["attempts"]], "followed")
        assert "the cluster kube" in restore_record(fleet)["evidence"]
        assert len(plane.batch.list_namespaced_job(kube_namespace).items) == 2


def test_a_restart_or_a_crash_is_no_restore():
    with up() as fleet:
        fleet.hub.add_cluster("here", carbon_intensity=100)
        submit(fleet, "a")
        started(fleet, "a")
        for how in (signal.SIGTERM, signal.SIGKILL):
            fleet.stop("up", how)
            fleet.start()
        finish(fleet, "a")
        assert restore_record(fleet)["noticed_at"] is None


def test_a_file_that_is_copied_back_beside_a_crashs_log_is_refused_and_left_whole():
    with up() as fleet:
        fleet.hub.add_cluster("here", carbon_intensity=100)
        submit(fleet, "later", not_before=LATER)
        CopiedFile().save(fleet)
        for number in range(30):
            submit(fleet, f"lost-{number}", not_before=LATER)
        fleet.stop("up")
        submit(fleet.start(), "last", not_before=LATER)
        fleet.stop("up", signal.SIGKILL)
        CopiedFile().put_back(fleet)

        refused = fleet.run("up", "--port", "0", "--engine-port", "0")

        assert refused.code == 2
        assert "hub.db-wal" in refused.err
        assert (fleet.data_dir / "hub.db").read_bytes() == (fleet.folder / "saved.db").read_bytes()
        for leftover in ("hub.db-wal", "hub.db-shm"):
            (fleet.data_dir / leftover).unlink()
        waits_held(fleet.start().hub, "later")
