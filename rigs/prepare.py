"""Download the servers outside the tests' time limits: `python -m rigs.prepare [--pods | --libvirt]`."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from rigs import browser, buildah, helm, kubectl, kubernetes, node, postgres, prometheus, rabbitmq, redis, sqlite
from rigs.conda import conda_bin
from rigs.containers import docker_answers
from rigs.oidc_provider import fetch_provider
from rigs.pgbouncer import find_pgbouncer

SERVICES = (postgres, redis, rabbitmq)

# Found by their programs where possible: installing Debian's containerd would remove Docker's own.
DEBIAN_PROGRAMS = {
    "buildah": "buildah",
    "containerd": "containerd",
    "containernetworking-plugins": "/usr/lib/cni/bridge",
    "debootstrap": "debootstrap",
    "iproute2": "ip",
    "runc": "runc",
}
LIBVIRT_PACKAGES = (
    "libvirt-daemon",
    "libvirt-daemon-driver-qemu",
    "qemu-system-x86",
    "libvirt-dev",
    "pkg-config",
    "gcc",
)


def prepare_servers() -> None:
    _fetch(kubernetes.PACKAGES)
    _fetch(helm.PACKAGES)
    _fetch(kubectl.PACKAGES)
    _fetch(("docker-compose",))
    _fetch(prometheus.PACKAGES)
    _fetch(sqlite.PACKAGES)
    _fetch(postgres.PACKAGES)  # for pg_dump, even where the server comes from Docker
    prometheus.fetch_promtool()
    _prepare_browser()
    find_pgbouncer()
    fetch_provider()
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
        _install(missing)
    for rig in (*SERVICES, kubernetes, node, helm):
        _fetch(rig.PACKAGES)
    print("Preparing", buildah.TAG, flush=True)
    buildah.build_image()


def prepare_libvirt() -> None:
    """Without libvirt-daemon-system, so that no system daemon is set up."""
    if not shutil.which("apt-get"):
        print("With no apt-get, install libvirtd, QEMU for x86, and libvirt's and Python's headers yourself.")
        return
    missing = [package for package in LIBVIRT_PACKAGES if not _is_installed(package)]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append(f"python{sysconfig.get_python_version()}-dev")
    if missing and os.geteuid() != 0:
        sys.exit(f"Real guests need more packages: sudo apt-get install --no-install-recommends {' '.join(missing)}")
    if missing:
        _install(missing)


def _prepare_browser() -> None:
    """Ubuntu's package only points to a snap, so there it is left to the user."""
    if browser.find_chromium():
        return
    if os.geteuid() == 0 and shutil.which("apt-get") and platform.freedesktop_os_release()["ID"] == "debian":
        _install(["chromium", "fonts-dejavu-core"])
    else:
        print(f"The dashboard's tests {browser.NEEDED}.")


def _install(packages: list[str]) -> None:
    env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update"], check=True)
    subprocess.run(["apt-get", "install", "--yes", "--no-install-recommends", *packages], env=env, check=True)


def _is_installed(package: str) -> bool:
    return "ok installed" in subprocess.run(["dpkg-query", "--status", package], capture_output=True, text=True).stdout


def _missing_debian_packages() -> list[str]:
    missing = [package for package, program in DEBIAN_PROGRAMS.items() if not shutil.which(program)]
    # The dynamic build has the same path, and cannot run in an image that holds nothing else.
    return missing if _is_installed("busybox-static") else [*missing, "busybox-static"]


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
    elif "--libvirt" in sys.argv:
        prepare_libvirt()
    else:
        prepare_servers()
