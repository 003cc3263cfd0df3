import pytest

from rigs.reader import open_reader

PAGE = "docs/how-to/ensembles.md"


@pytest.mark.slow
def test_an_ensemble_runs_each_task_and_gives_its_reasons():
    with open_reader(PAGE) as reader:
        reader.up("--demo")
        reader.save("Run an ensemble", "sweep.yaml")

        assert reader.run("Run an ensemble").out.count("Completed") >= 6
        assert reader.fleet.hub.ensemble("sweep")["status"]["phase"] == "Completed"
        assert reader.fleet.hub.ensemble_events("sweep", "scale-up")
