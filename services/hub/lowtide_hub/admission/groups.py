"""The resolver: which scaling group takes a job, and why not each of the others."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from lowtide.api.catalog import ScalingGroup, includes
from lowtide.api.names import DEFAULT_GROUP
from lowtide.api.teams import TeamSpec
from lowtide.pods import without_others
from lowtide.resources import shortfall
from lowtide_hub.admission.calculator import calculate
from lowtide_hub.admission.gpus import gpu_types_for, why_no_gpus
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.clusters.model import Cluster

KUBERNETES_ONLY = {
    "image": "run an image",
    "mounts": "mount a folder",
    "service_account": "give a service account",
    "privileged": "grant privileges",
    "node_selector": "select Nodes",
    "tolerations": "tolerate taints",
}


@dataclass(frozen=True)
class Unfit:
    field: str
    """The part of the request that is most to blame."""
    reason: str
    suggestion: str


@dataclass(frozen=True)
class GroupChoice:
    group: ScalingGroup | None
    clusters: Mapping[str, Cluster]
    """Those of that group that the job may use and that are large enough."""
    unfit: Mapping[str, Unfit]
    """Every other group that admits the team is either here, or would take the job if asked by name."""


def why_not_local(request: JobRequest, excused: Collection[str]) -> Unfit | None:
    """The first field, of those not excused, that asks for what only Kubernetes can give."""
    for field, what in KUBERNETES_ONLY.items():
        if getattr(request, field) and field not in excused and not request.read_manifest:
            suggestion = f"Leave {field} out to run it as a process, or use a Kubernetes cluster"
            return Unfit(field, f"offers it only local clusters, which cannot {what}", suggestion)
    return None


def choose_group(request: JobRequest, team: TeamSpec | None, catalog: Catalog, not_local: Unfit | None) -> GroupChoice:
    """The group that the job names; or else the first that fits it, starting with `default`."""
    groups = {name: group for name, group in catalog.groups.items() if group.admits(team)}
    verdicts = {name: _judge(group, request, team, catalog, not_local) for name, group in groups.items()}
    unfit = {name: verdict for name, verdict in verdicts.items() if isinstance(verdict, Unfit)}
    for name, verdict in verdicts.items():
        if not isinstance(verdict, Unfit) and request.scaling_group in (None, name):
            return GroupChoice(catalog.groups[name], verdict, unfit)
    if request.is_only_counted and (own := _only(catalog.clusters, request.affinity_clusters)):
        holding = (group for group in groups.values() if all(map(group.holds, own)))
        return GroupChoice(next(holding, catalog.groups[DEFAULT_GROUP]), own, unfit)
    return GroupChoice(None, {}, unfit)


def why_not_home(
    name: str,
    group: ScalingGroup,
    request: JobRequest,
    team: TeamSpec | None,
    catalog: Catalog,
    not_local: Unfit | None,
) -> str:
    """Why that cluster of that group could never run the job, whatever its `affinity_clusters`; or nothing."""
    if name not in catalog.clusters or not group.holds(name):
        return f"it is not in the job's scaling group, {group.name!r}"
    narrowed = request.model_copy(update={"affinity_clusters": (name,)})
    verdict = _clusters_with_room(group, narrowed, team, catalog, not_local)
    return f"narrowed to {name}, the job's scaling group {verdict.reason}" if isinstance(verdict, Unfit) else ""


def matches_image(pattern: str, image: str) -> bool:
    """A pattern with no tag stands for every tag, and an image with no tag is `latest`."""
    has_tag = ":" in image.rpartition("/")[2]
    spellings = (image, image.rpartition(":")[0] if has_tag else f"{image}:latest")
    return any(fnmatchcase(spelling, pattern) for spelling in spellings)


def _judge(
    group: ScalingGroup, request: JobRequest, team: TeamSpec | None, catalog: Catalog, not_local: Unfit | None
) -> Unfit | dict[str, Cluster]:
    if not group.active:
        return Unfit("scaling_group", "is not active", "Ask an admin to make it active")
    patterns = group.images
    barred = (
        each for each in request.images if patterns is not None and not any(matches_image(p, each) for p in patterns)
    )
    if image := next(barred, None):
        allowed = ", ".join(patterns or ()) or "none"
        return Unfit("image", f"does not allow the image {image} (it allows {allowed})", "Use an image that it allows")
    known = {name for name, folder in catalog.folders.items() if folder.admits(team)} if request.mounts else set()
    folders = (mount.vfolder for mount in request.mounts if mount.vfolder in known)
    if missing := next((name for name in folders if not includes(group.folders, name)), None):
        return Unfit("mounts", f"cannot mount the folder {missing!r}", "Remove the mount")
    return _clusters_with_room(group, request, team, catalog, not_local)


def _clusters_with_room(
    group: ScalingGroup, request: JobRequest, team: TeamSpec | None, catalog: Catalog, not_local: Unfit | None
) -> Unfit | dict[str, Cluster]:
    clusters = dict(catalog.clusters) if group.clusters is None else _only(catalog.clusters, group.clusters)
    if not clusters:
        return Unfit("scaling_group", "has no cluster", "Add one with `lowtide clusters add`, or ask an admin to")
    # A name that the team may not know of is another rule's fault.
    if request.affinity_clusters and (wanted := set(request.affinity_clusters) & catalog.clusters_for(team).keys()):
        if outside := sorted(name for name in wanted if not group.holds(name)):
            return Unfit("affinity_clusters", f"does not hold {', '.join(outside)}", "Name only clusters of one group")
        clusters = _only(clusters, wanted)
    if (team and not team.allow_local) or request.read_manifest or not_local:
        clusters = {name: each for name, each in clusters.items() if each.spec.executor != "local"}
    if clusters:
        large = _large_enough(clusters, group, request, catalog)
        return large if isinstance(large, Unfit) else _with_its_gpus(large, request)
    if team and not team.allow_local:
        reason = f"offers it only local clusters, which the team {team.name!r} may not use"
        return Unfit("scaling_group", reason, "Ask an admin to set allow_local for the team")
    reason = "offers it only local clusters, which cannot run a manifest"
    return not_local or Unfit("scaling_group", reason, "Add a Kubernetes one")


def _only(clusters: Mapping[str, Cluster], names: Collection[str]) -> dict[str, Cluster]:
    return {name: each for name, each in clusters.items() if name in names}


def _with_its_gpus(clusters: dict[str, Cluster], request: JobRequest) -> Unfit | dict[str, Cluster]:
    """A selector alone refuses nothing, since the Nodes that it selects may yet come."""
    if request.in_place or not (asked := request.asked) or not asked.gpu:
        return clusters
    by_labels = bool(request.gpu_type)
    able = {name: each for name, each in clusters.items() if gpu_types_for(request, each, by_labels=by_labels)}
    return able or Unfit(*why_no_gpus(request, asked.gpu * request.parts, clusters.values()))


def _large_enough(
    clusters: dict[str, Cluster], group: ScalingGroup, request: JobRequest, catalog: Catalog
) -> Unfit | dict[str, Cluster]:
    if not (asked := request.asked):
        return clusters
    per_container, total = calculate(asked, request.parts, group.overhead_percent)
    total = without_others(total)  # no cluster declares them, so they are checked against Nodes as it waits
    if large_enough := {name: each for name, each in clusters.items() if total.fits(catalog.declared[name])}:
        if request.in_place or not (pooled := [each for each in large_enough.values() if each.spec.pools]):
            return large_enough
        pod, pods = request.placement(per_container), request.parts if request.mode == "multi-node" else 1
        unfit = {each.name: why for each in pooled if (why := each.why_never(pod, total, pods))}
        if len(unfit) < len(large_enough):
            return _only(large_enough, large_enough.keys() - unfit)
        reasons = "; ".join(f"on {name}, {why}" for name, why in unfit.items())
        return Unfit("resources", f"has no pool for it: {reasons}", "Ask for less, or ask an admin for another pool")
    rooms = {name: catalog.declared[name] for name in clusters}
    scarcest = min((total.lacking_in(room) for room in rooms.values()), key=len)[0]
    other_way = "widen affinity_clusters" if request.affinity_clusters else "add a larger cluster"
    field = "resources" if request.resources else scarcest
    return Unfit(field, f"has too little: it {shortfall(total, rooms)}", f"Ask for less, or {other_way}")
