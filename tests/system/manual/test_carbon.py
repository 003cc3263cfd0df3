import json

import pytest

from rigs.carbon_services import carbon_services
from rigs.prometheus import running_prometheus
from rigs.reader import open_reader

PAGE = "docs/how-to/carbon.md"


@pytest.mark.slow
def test_a_reader_gets_a_zones_carbon_from_a_service_or_a_file_and_meters_a_cluster(tmp_path):
    with (
        carbon_services(intensity=lambda *_: 321) as services,
        running_prometheus({}, tmp_path) as prometheus,
        open_reader(PAGE, **services.environment | {"LOWTIDE_ELECTRICITY_MAPS_TOKEN": None}) as reader,
    ):
        reader.instead |= {
            "your-key": services.electricity_maps.token,
            "http://prometheus.monitoring:9090": prometheus.url,
        }
        reader.fleet.env["LOWTIDE_CONFIG"] = reader.save("Choose each zone's sources", "lowtide.yaml")
        reader.serve("Use a service")
        reader.fleet.env["LOWTIDE_ELECTRICITY_MAPS_TOKEN"] = services.electricity_maps.token  # for `doctor`

        added = reader.run("Use a service 2").out
        reply = json.loads(added[added.index("{") :])
        assert (reply["source"], reply["fallback"], reply["warnings"]) == ("electricity-maps", None, [])
        assert {point["value"] for point in reply["zones"]["DE"]} == {321}
        assert reader.fleet.hub.add_cluster("bay", geolocation="CAL")["warnings"] == []

        assert "2030-06-06" in reader.run("Use a file").out
        file = reader.save("Use a file", "carbon.csv")
        assert set(reader.fleet.run(f"lowtide forecast --carbon {file} --json").json()["zones"]) == {"GB", "DE"}

        assert "no Pod's energy from Kepler" in reader.run("Meter energy").out
        assert reader.fleet.hub.send("GET", "clusters/berlin").json()["prometheus_url"].startswith(prometheus.url)
