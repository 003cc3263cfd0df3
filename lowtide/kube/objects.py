"""What both the dispatcher and the operator read of Kubernetes objects."""

from pydantic import AliasPath, AwareDatetime, Field

from lowtide.kube.pod_status import Condition, Time
from lowtide.pods import KUEUE_QUEUE, Fragment


class Owner(Fragment):
    api_version: str
    kind: str
    name: str
    uid: str


class Metadata(Fragment):
    name: str
    uid: str
    namespace: str = ""
    resource_version: str = ""
    generation: int = 0
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[Owner, ...] = ()
    finalizers: tuple[str, ...] = ()
    creation_timestamp: AwareDatetime
    deletion_timestamp: Time = None
    """When the grace for its deletion runs out."""

    def is_older_than(self, other: "Metadata") -> bool:
        """Compare two resource versions, which are decimal numbers of any length."""
        ours, theirs = self.resource_version, other.resource_version
        return (len(ours), ours) < (len(theirs), theirs)


class Resource(Fragment):
    metadata: Metadata

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace


class Conditioned(Resource):
    conditions: tuple[Condition, ...] | None = Field(None, validation_alias=AliasPath("status", "conditions"))

    def condition(self, kind: str, status: str = "True") -> Condition | None:
        return next((each for each in self.conditions or () if (each.type, each.status) == (kind, status)), None)


class BatchJob(Conditioned):
    failed_pods: int = Field(0, validation_alias=AliasPath("status", "failed"))
    replacement_policy: str = Field("", validation_alias=AliasPath("spec", "podReplacementPolicy"))
    is_suspended: bool = Field(False, validation_alias=AliasPath("spec", "suspend"))
    start_time: Time = Field(None, validation_alias=AliasPath("status", "startTime"))
    """When it was last let go, which is before any of its Pods runs."""

    @property
    def queue(self) -> str | None:
        """Its queue in Kueue. With one, `suspend` is not ours to write."""
        return self.metadata.labels.get(KUEUE_QUEUE)

    @property
    def verdict(self) -> Condition | None:
        """The condition that says how it ended."""
        return self.condition("Complete") or self.condition("Failed")
