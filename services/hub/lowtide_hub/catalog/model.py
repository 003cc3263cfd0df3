"""Scaling groups and folders. In both, a missing list means all, and an empty one none."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, model_validator

from lowtide.api.names import DEFAULT_GROUP, AbsolutePath, KubernetesName, Name, RelativePath, is_kubernetes_name
from lowtide.api.teams import TeamSpec
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide.values import Amount, Input, Text
from lowtide_hub.clusters.model import Cluster


class ScalingGroup(Input):
    """Clusters that are offered together, on the same terms."""

    name: Name
    clusters: tuple[Name, ...] | None = Field(
        None, description="Here and below, a missing list means all, and an empty one none"
    )
    active: bool = Field(True, description="An inactive group takes no new jobs")
    teams: tuple[Name, ...] | None = None
    domains: tuple[Name, ...] | None = None
    images: tuple[Text, ...] | None = Field(None, description="Names, or patterns such as registry.example/ml/*")
    folders: tuple[Name, ...] | None = Field(None, description="Those that its clusters can mount")
    overhead_percent: Annotated[Amount, Field(le=1000)] = Field(0, description="Added to CPUs and memory, not GPUs")
    home_path: AbsolutePath | None = Field(None, description="Mounts are put under this path")

    def holds(self, cluster: str) -> bool:
        return includes(self.clusters, cluster)

    def admits(self, team: TeamSpec | None) -> bool:
        """No team means the admin, as it does throughout the hub."""
        return team is None or (includes(self.teams, team.name) and includes(self.domains, team.domain))


class Folder(Input):
    """Something that jobs may mount."""

    name: Name
    teams: tuple[Name, ...] | None = Field(None, description="Those that may mount it. Left out, it means all")
    claim: KubernetesName | None = Field(None, description="A PersistentVolumeClaim. By default, the folder's name")
    host_path: AbsolutePath | None = Field(None, description="A path on the Node, in place of a claim")
    sub_path: RelativePath | None = Field(None, description="Only this part of it")
    mode: Literal["ro", "rw"] = Field("ro", description="The most that a mount may ask for")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.claim and self.host_path:
            raise ValueError("has both a claim and a host_path; give one of the two")
        if not (self.claim or self.host_path or is_kubernetes_name(self.name)):
            raise ValueError("has no claim, and no claim can have the folder's name; give claim")
        return self

    def admits(self, team: TeamSpec | None) -> bool:
        return team is None or includes(self.teams, team.name)


def includes(listed: Collection[str] | None, name: str) -> bool:
    return listed is None or name in listed


E = TypeVar("E", ScalingGroup, Folder)


def _narrowed(entry: E, allowed: Mapping[str, Collection[str]]) -> E:
    """With only the allowed names left in each of those lists."""
    lists = {field: listed for field in allowed if (listed := getattr(entry, field))}
    kept = {field: tuple(name for name in listed if name in allowed[field]) for field, listed in lists.items()}
    return entry.model_copy(update=kept)


def with_default(groups: Mapping[str, ScalingGroup]) -> dict[str, ScalingGroup]:
    """`default` comes first, and holds every cluster until it is redefined."""
    return {DEFAULT_GROUP: ScalingGroup(name=DEFAULT_GROUP), **groups}


@dataclass(frozen=True)
class Catalog:
    clusters: Mapping[str, Cluster]
    groups: Mapping[str, ScalingGroup] = field(default_factory=lambda: with_default({}))
    folders: Mapping[str, Folder] = field(default_factory=dict)

    @cached_property
    def declared(self) -> dict[str, Resources]:
        return {name: each.declared for name, each in self.clusters.items()}

    @cached_property
    def has_meters(self) -> bool:
        return any(each.spec.prometheus_url for each in self.clusters.values())

    @cached_property
    def sites(self) -> dict[str, Site]:
        return {name: each.site for name, each in self.clusters.items()}

    def groups_for(self, team: TeamSpec | None) -> dict[str, ScalingGroup]:
        """Those that admit the team. It is told of no other team, domain or folder that they list."""
        if team is None:
            return dict(self.groups)
        own = {"teams": {team.name}, "domains": {team.domain}, "folders": self.folders_for(team).keys()}
        return {name: _narrowed(group, own) for name, group in self.groups.items() if group.admits(team)}

    def folders_for(self, team: TeamSpec | None) -> dict[str, Folder]:
        if team is None:
            return dict(self.folders)
        own = {"teams": {team.name}}
        return {name: _narrowed(folder, own) for name, folder in self.folders.items() if folder.admits(team)}

    def clusters_for(self, team: TeamSpec | None) -> dict[str, Cluster]:
        """Those that the team may know of."""
        lists = [group.clusters for group in self.groups.values() if group.admits(team)]
        if team is None or None in lists:
            return dict(self.clusters)
        return {name: each for name, each in self.clusters.items() if any(includes(listed, name) for listed in lists)}
