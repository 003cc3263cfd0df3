"""The clusters, scaling groups and folders that a hub has, and the part of them that a team may use."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from lowtide.api.catalog import Folder, ScalingGroup, includes
from lowtide.api.names import DEFAULT_GROUP
from lowtide.api.teams import TeamSpec
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide_hub.clusters.model import Cluster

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
