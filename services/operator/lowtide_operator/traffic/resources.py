"""A TrafficSchedule, and the parts of Services and Deployments that routing needs."""

from pydantic import AliasPath, Field, JsonValue

from lowtide.kube.kinds import Manifest
from lowtide.kube.objects import Resource
from lowtide.messages.traffic import DEFAULT_MOST_REPLICAS
from lowtide.pods import Fragment

DEFAULT_CPU_PERCENT = 70


class Autoscaling(Fragment):
    min_replica_count: int = 1
    max_replica_count: int | None = None
    cooldown_period: int = 300
    cpu_utilization: int = DEFAULT_CPU_PERCENT
    queue_length: int = 20
    requests_per_second: int | None = None

    @property
    def most(self) -> int:
        asked = DEFAULT_MOST_REPLICAS if self.max_replica_count is None else self.max_replica_count
        return max(1, self.min_replica_count, asked)

    @property
    def cpu_percent(self) -> int:
        return self.cpu_utilization or DEFAULT_CPU_PERCENT


class Component(Fragment):
    autoscaling: Autoscaling = Autoscaling()
    debug: bool = False
    requests: dict[str, JsonValue] = Field({}, validation_alias=AliasPath("resources", "requests"))
    limits: dict[str, JsonValue] = Field({}, validation_alias=AliasPath("resources", "limits"))
    claims: tuple[JsonValue, ...] = Field((), validation_alias=AliasPath("resources", "claims"))

    @property
    def resources(self) -> Manifest:
        """As its container takes them."""
        return {part: amounts for part, amounts in (("requests", self.requests), ("limits", self.limits)) if amounts}


class ScheduleSpec(Fragment):
    services: tuple[str, ...] = ()
    use_istio: bool = True
    scheduler: dict[str, JsonValue] = {}
    router: Component = Component()
    consumer: Component = Component()
    target: Component = Component()

    @property
    def components(self) -> dict[str, Component]:
        return {"router": self.router, "consumer": self.consumer, "target": self.target}


class TrafficSchedule(Resource):
    spec: ScheduleSpec = ScheduleSpec()
    status: Manifest = {}


class Port(Fragment):
    name: str = ""
    port: int
    target_port: int | str | None = None


class Service(Resource):
    ports: tuple[Port, ...] = Field((), validation_alias=AliasPath("spec", "ports"))

    @property
    def http_port(self) -> Port:
        named = (each for each in self.ports if each.name.partition("-")[0] == "http")
        return next(named, self.ports[0] if self.ports else Port(port=80))


class Deployment(Resource):
    selector: dict[str, str] = Field({}, validation_alias=AliasPath("spec", "selector", "matchLabels"))
    pod_labels: dict[str, str] = Field({}, validation_alias=AliasPath("spec", "template", "metadata", "labels"))
    containers: tuple[Manifest, ...] = Field((), validation_alias=AliasPath("spec", "template", "spec", "containers"))

    @property
    def asks_for_cpu(self) -> bool:
        resources = [each.get("resources", {}) for each in self.containers]
        return all(map(names_cpu, resources))


def names_cpu(resources: Manifest) -> bool:
    """Whether a container states its CPU. KEDA refuses a CPU trigger unless each does."""
    return any("cpu" in resources.get(part, {}) for part in ("requests", "limits"))
