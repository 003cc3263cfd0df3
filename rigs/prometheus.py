"""A real Prometheus, and `promtool`."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import pytest

from rigs.conda import CACHE, conda_bin
from rigs.ports import LOOPBACK, free_port
from rigs.processes import Process
from rigs.server import Server

PACKAGES = ("prometheus",)
UNPACKED = CACHE / "promtool"


def find_promtool() -> str | None:
    return shutil.which("promtool") or shutil.which("promtool", path=UNPACKED / "usr/bin")


def fetch_promtool() -> None:
    """conda-forge has none. Debian's package is only unpacked, since installing it would start a server."""
    if find_promtool() or not shutil.which("apt-get"):
        return
    if os.geteuid() == 0:
        subprocess.run(["apt-get", "update"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        for package in ("promtool", "prometheus"):  # by Debian's release, it is in one or the other
            if subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True).returncode == 0:
                subprocess.run(["dpkg-deb", "--extract", *Path(folder).glob("*.deb"), UNPACKED], check=True)
                return


def promtool(*arguments: str | Path) -> None:
    if not (program := find_promtool()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs promtool, from Prometheus, on the PATH")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr


class Prometheus:
    def __init__(self, http: httpx.Client) -> None:
        self._http = http
        self.url = str(http.base_url)

    def is_ready(self) -> bool:
        try:
            return self._http.get("/-/ready").is_success
        except httpx.TransportError:
            return False

    def get(self, path: str, **params: str) -> Any:
        reply = self._http.get(f"/api/v1/{path}", params=params)
        assert reply.is_success, f"{params}: {reply.text}"
        return reply.json()["data"]

    def series(self, query: str) -> list[dict[str, str]]:
        """The labels of each series in the answer."""
        return [each["metric"] for each in self.get("query", query=query)["result"]]


@contextmanager
def running_prometheus(config: dict[str, Any], folder: Path) -> Iterator[Prometheus]:
    """It scrapes and evaluates each second, whatever `config` says."""
    each_second = {"global": {"scrape_interval": "1s", "evaluation_interval": "1s"}}
    (folder / "prometheus.yml").write_text(json.dumps(config | each_second))
    address = f"{LOOPBACK}:{free_port()}"
    command = [conda_bin(*PACKAGES) / "prometheus", "--config.file=prometheus.yml", f"--web.listen-address={address}"]
    with httpx.Client(base_url=f"http://{address}", timeout=30, trust_env=False) as http:
        prometheus = Prometheus(http)
        with Server(Process("prometheus", command, folder), prometheus.is_ready):
            yield prometheus
