"""The real `kubectl`, for the commands of the manual."""

from pathlib import Path

import yaml

from rigs.conda import conda_bin
from rigs.control_plane import ControlPlane
from rigs.fleet import Fleet

PACKAGES = ("kubernetes-client=1.34",)


def give_kubectl(fleet: Fleet, namespace: str, planes: dict[str, ControlPlane]) -> None:
    """Put it on the fleet's PATH, with a context of each name in `namespace`. The first is the current one."""
    config = yaml.safe_load(Path(next(iter(planes.values())).kubeconfig).read_text())
    config["current-context"] = next(iter(planes))
    config["contexts"] = [
        {"name": name, "context": {"cluster": plane.context, "user": plane.context, "namespace": namespace}}
        for name, plane in planes.items()
    ]
    fleet.env["KUBECONFIG"] = fleet.write("kubeconfig", yaml.safe_dump(config))
    fleet.env["PATH"] = f"{conda_bin(*PACKAGES)}:{fleet.env['PATH']}"
