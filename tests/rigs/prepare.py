"""Download the servers ahead of the tests, outside their time limits: `python -m tests.rigs.prepare [--pods]`."""

import os
import shutil
import subprocess
import sys

from tests.rigs import kubernetes, node, postgres, rabbitmq, redis
from tests.rigs.conda import conda_bin
from tests.rigs.containers import docker_answers

SERVICES = (postgres, redis, rabbitmq)

# Found by their programs where possible: installing Debian's containerd would remove Docker's own.
DEBIAN_PROGRAMS = {
    "containerd": "containerd",
    "containernetworking-plugins": "/usr/lib/cni/bridge",
    "iproute2": "ip",
    "runc": "runc",
}


def prepare_servers() -> None:
    _fetch(kubernetes.PACKAGES)
    for rig in SERVICES:
        if docker_answers():
            _pull(rig.IMAGE)
        else:
            _fetch(rig.PACKAGES)


def prepare_pods() -> None:
    """The sandbox has neither a network nor Docker, so everything must be on disk before it is entered."""
    if os.geteuid() != 0:
        sys.exit("Real Pods need root: run `sudo make test-pods`.")
    if not shutil.which("apt-get"):
        sys.exit("Real Pods need Debian or Ubuntu, for their containerd, CNI plugins and static BusyBox.")
    if missing := _missing_debian_packages():
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update"], check=True)
        subprocess.run(["apt-get", "install", "--yes", "--no-install-recommends", *missing], env=env, check=True)
    for rig in (*SERVICES, kubernetes, node):
        _fetch(rig.PACKAGES)


def _missing_debian_packages() -> list[str]:
    missing = [package for package, program in DEBIAN_PROGRAMS.items() if not shutil.which(program)]
    # The dynamic build has the same path, and cannot run in an image that holds nothing else.
    busybox = subprocess.run(["dpkg-query", "--status", "busybox-static"], capture_output=True, text=True)
    return missing if "ok installed" in busybox.stdout else [*missing, "busybox-static"]


def _fetch(packages: tuple[str, ...]) -> None:
    print("Preparing", *packages, flush=True)
    conda_bin(*packages)


def _pull(image: str) -> None:
    import docker

    print("Preparing", image, flush=True)
    images = docker.from_env().images
    if not images.list(image):
        images.pull(image)


if __name__ == "__main__":
    if "--pods" in sys.argv:
        prepare_pods()
    else:
        prepare_servers()
