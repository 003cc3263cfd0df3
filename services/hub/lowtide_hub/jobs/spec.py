"""A job's spec for plugins, which import `JobSpec` and `Manifest` from here, and the defaults that the hub fills in."""

from functools import lru_cache

from lowtide.api.job_spec import ClusterConfig, JobSpec, Manifest, Network
from lowtide.messages.runs import roles_for

__all__ = ["DEFAULT_IMAGE", "JobSpec", "Manifest", "config_for"]

DEFAULT_IMAGE = "busybox:latest"

_NETWORKS: dict[str, Network] = {"single-node": "none", "multi-container": "loopback", "multi-node": "headless-service"}


@lru_cache(maxsize=64)
def config_for(mode: str, size: int, public_key: str | None) -> ClusterConfig:
    return ClusterConfig(roles=roles_for(size), network=_NETWORKS[mode], ssh_public_key=public_key)
