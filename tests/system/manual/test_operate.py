import pytest

from rigs.reader import open_reader

PAGE = "docs/how-to/operate.md"


@pytest.mark.slow
def test_after_a_restore_only_the_confirmed_work_runs():
    with open_reader(PAGE) as reader:
        server, fleet = reader.up(), reader.fleet
        hub = fleet.hub
        hub.add_cluster("here", cpu=1, carbon_intensity=100)
        hub.running(hub.submit(job_id="running", runtime_minutes=1, command=fleet.held_command("running")))
        for job_id in ("nightly-report", "waiting"):
            hub.submit(job_id=job_id, runtime_minutes=1, command=["true"])

        reader.run("Back up")
        assert server.stop().code == 0
        reader.run("Restore")
        reader.up()
        assert "waiting" in reader.run("Restore 2").out
        fleet.release("running")
        phases = [hub.ended(job_id)["status"]["phase"] for job_id in ("running", "nightly-report", "waiting")]
        assert phases == ["Completed", "Cancelled", "Completed"]
        assert fleet.starts_of("running") == 1

        assert 'lowtide_jobs{phase="Completed"}' in reader.run("Monitor").out
        assert "Cancelled" in reader.run("Troubleshoot").out
