"""Which clusters a waiting job can use right now, and why not the others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from lowtide.resources import shortfall
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import DEFAULT_IMAGE, Job


@dataclass(frozen=True)
class Eligibility:
    usable: tuple[str, ...]
    ruled_out: Mapping[str, str]

    @property
    def why_none(self) -> str:
        reasons = "; ".join(f"on {name}, {why}" for name, why in self.ruled_out.items())
        return f"No cluster can take it now: {reasons or 'those that it may use have been removed'}."


def eligibility(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> Eligibility:
    allowed = {name: clusters[name] for name in job.spec.affinity_clusters or clusters if name in clusters}
    ruled_out = {name: why for name, cluster in allowed.items() if (why := _why_too_small(job, cluster))}
    usable = [cluster for name, cluster in allowed.items() if name not in ruled_out]
    # These count only while a cluster without them is left: a job would rather wait for one than have no plan.
    drawbacks: list[Callable[[Cluster], str]] = [
        lambda cluster: _why_not_its_executor(job, cluster),
        lambda cluster: (trouble := cluster.trouble(now)) and f"it is unreachable: {trouble}",
        lambda cluster: _why_not_again(job, cluster),
    ]
    for drawback in drawbacks:
        found = {cluster.name: why for cluster in usable if (why := drawback(cluster))}
        if len(found) < len(usable):
            ruled_out |= found
            usable = [cluster for cluster in usable if cluster.name not in found]
    return Eligibility(tuple(cluster.name for cluster in usable), ruled_out)


def _why_too_small(job: Job, cluster: Cluster) -> str:
    demand = job.spec.demand
    if not demand.fits(capacity := cluster.capacity):
        return f"it {shortfall(demand, {cluster.name: capacity})}"
    shapes = cluster.survey.node_shapes if cluster.survey else ()
    if shapes and not any(demand.fits(shape) for shape in shapes):
        closest = min(shapes, key=lambda shape: (len(demand.lacking_in(shape)), -shape.cpu))
        return f"it {shortfall(demand, {'the best node': closest})}"
    return ""


def _why_not_its_executor(job: Job, cluster: Cluster) -> str:
    needs_its_image = not job.spec.command and job.spec.image != DEFAULT_IMAGE
    return "a local cluster cannot run an image" if needs_its_image and cluster.spec.executor == "local" else ""


def _why_not_again(job: Job, cluster: Cluster) -> str:
    refused = any(each.outcome == "no-room" and each.site.cluster == cluster.name for each in job.attempts)
    return "an earlier attempt found no room there" if refused else ""
