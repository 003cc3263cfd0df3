"""Everything that runs: two of each service on the real servers, and the stand-ins around them."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from rigs.carbon_services.neso import Neso
from rigs.control_plane import ControlPlane
from rigs.fleet import Fleet, open_fleet
from rigs.hub import PATIENCE_SECONDS
from rigs.ports import LOOPBACK
from rigs.postgres import Postgres
from rigs.rabbitmq import RabbitMQ
from rigs.redis import Redis
from rigs.relay import Relay
from rigs.waiting import until
from tests.faults.history import History
from tests.faults.noise import Tap
from tests.faults.script import CPUS, LOCAL_CLUSTERS, PAUSING_CLUSTER, Script
from tests.faults.stand_ins import counting_target, kubelet

HUBS = ("hub", "hub-2")
ENGINES = ("engine-1", "engine-2")
USERS = 16
SERVICE = "demo/shop"
SETTINGS = {
    "LOWTIDE_SLOT_SECONDS": 2,
    "LOWTIDE_MARGIN_SLOTS": 8,
    "LOWTIDE_HORIZON_SLOTS": 300,
    "LOWTIDE_CARBON_CACHE_SECONDS": 2,
    "LOWTIDE_EVALUATE_SECONDS": 2,
    "LOWTIDE_CALL_SECONDS": 10,
    "LOWTIDE_SERVICE": SERVICE,
}
TRAFFIC = {
    "scheduler": {"targetError": 0.2, "carbonTarget": "GB"},
    "flavours": [{"precision": 100, "carbonIntensity": 1}, {"precision": 50, "carbonIntensity": 0.5}],
}


@dataclass(frozen=True)
class Servers:
    postgres: Postgres
    rabbitmq: RabbitMQ
    redis: Redis
    plane: ControlPlane | None = None
    namespace: str = ""


@dataclass(frozen=True)
class Stage:
    servers: Servers
    fleet: Fleet
    history: History
    tap: Tap
    carbon: Relay
    api_server: Relay | None
    turns: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(USERS))
    """A user holds one while submitting."""

    @property
    def marks(self) -> Path:
        return self.fleet.folder / "marks"

    def count_ended(self, id_prefix: str = "") -> int:
        return self.marks.read_text().count(f"end {id_prefix}")

    @property
    def admin(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.fleet.token}"}

    def leads(self, hub: str) -> bool:
        metrics = self.fleet.http.get(f"{self.fleet.url(hub)}/metrics").text
        return "\nlowtide_hub_leading 1" in metrics

    def leader(self) -> str:
        return until(lambda: next(filter(self.leads, HUBS), None), PATIENCE_SECONDS, "a hub to lead")


@contextmanager
def open_stage(servers: Servers, script: Script) -> Iterator[Stage]:
    history = History(dict(CPUS), script.quick_seconds)
    with ExitStack() as stack:
        enter = stack.enter_context
        carbon = enter(Relay(urlsplit(enter(Neso(intensity=lambda *_: 100)).url).port))
        amqp_url = enter(servers.rabbitmq.fresh_vhost())
        urls = {
            "LOWTIDE_DATABASE_URL": enter(servers.postgres.fresh_database()),
            "LOWTIDE_AMQP_URL": amqp_url,
            "LOWTIDE_REDIS_URL": servers.redis.empty_database(),
            "LOWTIDE_NESO_URL": f"http://{LOOPBACK}:{carbon.port}",
        }
        fleet = enter(open_fleet(**SETTINGS, **urls))
        api_server = servers.plane and enter(_relayed(servers.plane, fleet))
        for hub in HUBS:
            fleet.define_service("hub", name=hub)
        for number in range(1, script.replicas + 1):
            spool = fleet.folder / f"dispatcher-{1 if script.shares_spool else number}"
            target = enter(counting_target(f"consumer-{number}", history.served))
            fleet.define_service("decision-engine", name=ENGINES[number - 1])
            fleet.define_service("dispatcher", "--allow-local", name=f"dispatcher-{number}", LOWTIDE_DATA_DIR=spool)
            fleet.define_service("consumer", "--target", target, name=f"consumer-{number}")
        began = time.monotonic()
        fleet.define_service("router").start()
        print(f"The services were ready in {time.monotonic() - began:.0f} s.")
        stage = Stage(servers, fleet, history, Tap(amqp_url), carbon, api_server)
        stage.marks.touch()
        _furnish(stage)
        if servers.plane:
            enter(kubelet(servers.plane, servers.namespace, stage.marks, script.jobs))
        yield stage


def _furnish(stage: Stage) -> None:
    fleet, plane = stage.fleet, stage.servers.plane
    for name, carbon in zip(LOCAL_CLUSTERS, ({"geolocation": "GB"}, {"carbon_intensity": 400}), strict=True):
        fleet.hub.add_cluster(name, CPUS[name], **carbon)
    fleet.hub.add_cluster(PAUSING_CLUSTER, CPUS[PAUSING_CLUSTER], geolocation="DEMO-WIND")
    if plane:
        plane.add_node("roomy", cpu=100, mem_gb=400)  # so that only Lowtide keeps the cluster within its capacity
        fields = {"executor": "kubernetes", "kubeconfig_context": plane.context, "namespace": stage.servers.namespace}
        fleet.hub.add_cluster("kube", CPUS["kube"], carbon_intensity=10, **fields)  # the first choice
    fleet.http.put(f"{fleet.url(ENGINES[0])}/config/{SERVICE}", json=TRAFFIC, headers=stage.admin).raise_for_status()


@contextmanager
def _relayed(plane: ControlPlane, fleet: Fleet) -> Iterator[Relay]:
    """Only the dispatchers go through the relay, so Pods run on while it is cut."""
    config = yaml.safe_load(plane.kubeconfig.read_text())
    for part in ("clusters", "users", "contexts"):
        config[part] = [each for each in config[part] if each["name"] == plane.context]
    cluster = config["clusters"][0]["cluster"]
    with Relay(urlsplit(cluster["server"]).port) as relay:
        cluster["server"] = f"https://{LOOPBACK}:{relay.port}"
        fleet.write("kubeconfig", yaml.safe_dump(config | {"current-context": plane.context}))
        yield relay
