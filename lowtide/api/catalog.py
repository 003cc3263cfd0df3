"""Scaling groups and folders. In both, a missing list means all, and an empty one none."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lowtide.api.names import AbsolutePath, KubernetesName, Name, RelativePath, is_kubernetes_name
from lowtide.api.teams import TeamSpec
from lowtide.values import Amount, Input, Text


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
