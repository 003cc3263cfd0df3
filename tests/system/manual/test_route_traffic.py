import pytest

from rigs.hub import PATIENCE_SECONDS
from rigs.ports import free_port
from rigs.reader import open_reader
from rigs.waiting import until

PAGE = "docs/how-to/traffic.md"
PORTS = {"router": 8000, "router-health": 8001, "consumer": 8002, "target": 8090}


@pytest.mark.slow
def test_a_routed_request_is_answered_and_charged_to_the_ledger(amqp_url):
    with open_reader(PAGE, LOWTIDE_EVALUATE_SECONDS=1) as reader:
        fleet = reader.fleet
        reader.instead["amqp://guest:guest@127.0.0.1"] = amqp_url
        for name, written in PORTS.items():
            port = fleet.ports[name] = free_port()
            reader.instead |= {f"port {written}": f"port {port}", f"127.0.0.1:{written}": f"127.0.0.1:{port}"}

        reader.serve("Start the services")
        fleet.servers["routed"] = [reader.start("Start the services 2")]
        for name in ("target", "consumer", "router-health"):
            until(lambda name=name: fleet.is_ready(name), PATIENCE_SECONDS, f"{name} to be ready")

        reader.run("Describe the flavours")
        reply = reader.run("Send a request").out
        assert reply.startswith("HTTP/1.1 200")
        assert "x-carbonrouter: precision-" in reply

        def charged():
            return reader.run("Send a request 2").json().get("served", {}).get("requests")

        assert until(charged, PATIENCE_SECONDS, "the request to reach the ledger") == 1
