"""RabbitMQ with its management API, and a fresh virtual host for each test."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx

from rigs.certificates import write_self_signed
from rigs.conda import conda_bin
from rigs.containers import Container, docker_answers
from rigs.ports import LOOPBACK, free_port, is_listening
from rigs.processes import Process
from rigs.server import Server

PACKAGES = ("rabbitmq-server=4",)
IMAGE = "rabbitmq:4-management"
# `guest` could not log in through a container's published port.
USER = PASSWORD = "lowtide"


class RabbitMQ(Server):
    def __init__(self, program: Process | Container, port: int, management_port: int) -> None:
        self.port = port
        self.tls_port: int | None = None
        self.cafile: Path | None = None
        self.management_url = f"http://{LOOPBACK}:{management_port}"
        # A client that verifies would load every certificate authority, for a server that speaks plain HTTP.
        self._options = {"auth": (USER, PASSWORD), "timeout": 60, "trust_env": False, "verify": False}
        super().__init__(program, self._answers)

    def api(self, method: str, path: str, json: object = None) -> Any:
        """The decoded answer of the management API, as in `api("GET", "/api/queues")`. The `/api` is optional."""
        url = f"{self.management_url}/api/{path.lstrip('/').removeprefix('api/')}"
        response = httpx.request(method, url, json=json, **self._options)
        return response.json() if response.raise_for_status().content else None

    @contextmanager
    def fresh_vhost(self) -> Iterator[str]:
        """The URL of an empty virtual host."""
        name = f"test-{uuid4().hex}"
        self.start()
        self.api("PUT", f"vhosts/{name}", {})
        self.api("PUT", f"permissions/{name}/{USER}", {"configure": ".*", "write": ".*", "read": ".*"})
        yield f"amqp://{USER}:{PASSWORD}@{LOOPBACK}:{self.port}/{name}"
        self.start()
        self.api("DELETE", f"vhosts/{name}")

    def _answers(self) -> bool:
        """It listens before it has finished booting, and until then takes its own queues for dead."""
        try:
            return bool(self.api("GET", "health/checks/is-in-service"))
        except httpx.HTTPError:
            return False


@contextmanager
def running_rabbitmq(folder: Path) -> Iterator[RabbitMQ]:
    port, management_port = free_port(), free_port()
    with ExitStack() as stack:
        if docker_answers():
            broker = RabbitMQ(_container(port, management_port), port, management_port)
        else:
            epmd_port, tls_port = free_port(), free_port()
            stack.enter_context(_epmd(epmd_port, folder))
            broker = RabbitMQ(_process(port, tls_port, management_port, epmd_port, folder), port, management_port)
            broker.tls_port, broker.cafile = tls_port, folder / "tls.crt"
        yield stack.enter_context(broker)


def _container(port: int, management_port: int) -> Container:
    env = {"RABBITMQ_DEFAULT_USER": USER, "RABBITMQ_DEFAULT_PASS": PASSWORD}
    return Container(IMAGE, {5672: port, 15672: management_port}, env)


def _epmd(port: int, folder: Path) -> Server:
    """Erlang's name server. Left to itself, the broker would start one as a daemon that outlives it."""
    command = [conda_bin(*PACKAGES) / "epmd", "-address", LOOPBACK, "-port", str(port)]
    return Server(Process("epmd", command, folder), lambda: is_listening(port))


def _process(port: int, tls_port: int, management_port: int, epmd_port: int, folder: Path) -> Process:
    programs = conda_bin(*PACKAGES)
    write_self_signed(folder / "tls.crt", folder / "tls.key")
    settings = {
        "listeners.tcp.1": f"{LOOPBACK}:{port}",
        "listeners.ssl.1": f"{LOOPBACK}:{tls_port}",
        "ssl_options.certfile": folder / "tls.crt",
        "ssl_options.keyfile": folder / "tls.key",
        "management.tcp.ip": LOOPBACK,
        "management.tcp.port": management_port,
        "default_user": USER,
        "default_pass": PASSWORD,
        "collect_statistics_interval": 500,
    }
    (folder / "rabbitmq.conf").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    (folder / "enabled_plugins").write_text("[rabbitmq_management].\n")
    env = {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "HOME": folder,
        "LANG": "C.UTF-8",
        "ERL_EPMD_ADDRESS": LOOPBACK,
        "ERL_EPMD_PORT": str(epmd_port),
        "RABBITMQ_NODENAME": "rabbit@localhost",
        "RABBITMQ_DIST_PORT": str(free_port()),
        "RABBITMQ_CONF_ENV_FILE": os.devnull,
        "RABBITMQ_CONFIG_FILE": folder / "rabbitmq.conf",
        "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "enabled_plugins",
        "RABBITMQ_MNESIA_BASE": folder / "data",
        "RABBITMQ_LOG_BASE": folder / "log",
        "RABBITMQ_LOGS": "-",
        # Erlang's schedulers spin while idle unless told not to, which starves a small machine.
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": (
            "-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none"
        ),
    }
    return Process("rabbitmq", [programs.parent / "lib/rabbitmq/sbin/rabbitmq-server"], folder, env=env)
