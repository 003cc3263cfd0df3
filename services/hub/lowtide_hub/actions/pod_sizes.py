"""Asks the clusters how large a manifest's Pods will be before it is admitted, so that limits meet their real size."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from lowtide.api.teams import TeamSpec
from lowtide.messages.runs import CheckFit, Fit
from lowtide.resources import Resources
from lowtide_hub.actions.fits import FitChecker
from lowtide_hub.admission.request import JobRequest, ReadRequest
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.jobs.sizes import largest_size
from lowtide_hub.manifests.reading import with_size_noted


def is_left_to_its_cluster(read: ReadRequest) -> bool:
    """Whether it is a manifest that names a RuntimeClass, or leaves a container's CPU or memory unsaid."""
    if not (found := read.request.read_manifest) or not (parts := found.placement.parts) or read.faults:
        return False
    asked = (each.resources.asked.keys() for each in (*parts.containers, *parts.init_containers))
    return bool(found.placement.runtime_class) or not all(names >= {"cpu", "memory"} for names in asked)


async def with_real_sizes(
    requests: Sequence[ReadRequest],
    teams: Sequence[TeamSpec | None],
    catalog: Catalog,
    checker: FitChecker,
    now: datetime,
) -> list[ReadRequest]:
    """`teams` has each request's. One for which no dispatcher answers stays as it is, and is resized as it waits."""
    asked = [_questions(read, team, catalog, now) for read, team in zip(requests, teams, strict=True)]
    answers = await checker.answers(asked, catalog.clusters)
    return [replace(read, request=_sized(read.request, fits)) for read, fits in zip(requests, answers, strict=True)]


def _questions(read: ReadRequest, team: TeamSpec | None, catalog: Catalog, now: datetime) -> list[CheckFit]:
    request = read.request
    if not (found := request.read_manifest) or not is_left_to_its_cluster(read):
        return []
    namespace = team.namespace if team and not request.in_place else found.namespace
    group = catalog.groups.get(request.scaling_group or "")
    return [
        CheckFit(
            access=each.access, namespace=namespace, placement=found.placement, needs=(), is_made=bool(request.in_place)
        )
        for name, each in catalog.clusters_for(team).items()
        if name in (request.affinity_clusters or [name]) and (not group or group.holds(name))
        if each.spec.executor != "local" and each.dispatcher and not each.trouble(now)
    ]


def _sized(request: JobRequest, fits: dict[str, Fit]) -> JobRequest:
    found, causes = request.read_manifest, {name: fit.sized_by for name, fit in fits.items() if fit.size}
    if not found or not causes or not (size := largest_size(found.placement, fits.values())):
        return request
    size = size.at_least(Resources(gpu=request.gpu or 0))
    return request.model_copy(update={"pod_size": size, "read_manifest": with_size_noted(found, size, causes)})
