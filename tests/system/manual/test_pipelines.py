import pytest

from rigs.carbon_services.neso import Neso
from rigs.reader import open_reader

PAGE = "docs/how-to/pipelines.md"


@pytest.mark.slow
def test_steps_run_in_order_and_a_retried_step_runs_once():
    """The grid is flat, so nothing has a reason to wait."""
    with Neso(lambda *_: 100) as neso, open_reader(PAGE, LOWTIDE_NESO_URL=neso.url, RUN_ID=7) as reader:
        assert reader.run("Delay a step of cron, CI, Airflow or Argo").out == "run the report here\n"
        assert neso.count()

        reader.up()
        hub = reader.fleet.hub
        hub.add_cluster("here", geolocation="GB")
        assert "fetch" in reader.run("Let Lowtide run the steps").out
        assert reader.run("Submit from a step that may be retried").out == "done\ndone\n"
        assert len(hub.job("report-7")["status"]["attempts"]) == 1
        assert hub.ended("compare")["status"]["phase"] == "Completed"
