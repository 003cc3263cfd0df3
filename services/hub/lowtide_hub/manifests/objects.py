"""A Job and its companions, as far as Lowtide must understand them. The rest passes through untouched."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AliasPath, Field, Strict, ValidationError

from lowtide.api.names import DnsLabel, KubernetesName, NamePrefix
from lowtide.errors import Refusal
from lowtide.kube.kinds import COMPANION_KINDS
from lowtide.messages.runs import Needed
from lowtide.parsing import MOST_FAULTS, fault_from
from lowtide.pods import Container, Fragment, PodSpec

F = TypeVar("F", bound=Fragment)
Raw = dict[str, Any]
Whole = Annotated[int, Strict(), Field(ge=0, lt=2**31)]


def read(model: type[F], document: object, place: str = "") -> F:
    """Only by the names that Kubernetes reads. No value is echoed, since it may be a Secret's."""
    try:
        return model.model_validate(document, by_name=False)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)[:MOST_FAULTS]
        faults = (fault_from({**each, "loc": (place, *each["loc"])}) for each in problems)
        raise Refusal(*faults) from None


class Marks(Fragment):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: tuple[str, ...] = ()


class Metadata(Marks):
    name: KubernetesName | None = None
    generate_name: NamePrefix | None = None
    namespace: DnsLabel | None = None


class Object(Fragment):
    api_version: str
    kind: str
    metadata: Metadata

    @property
    def is_companion(self) -> bool:
        return self.kind in COMPANION_KINDS and self.api_version == COMPANION_KINDS[self.kind].api_version


class Volume(Fragment):
    name: str


class GuardedContainer(Container):
    security_context: Raw = {}


class Pod(PodSpec):
    containers: tuple[GuardedContainer, ...] = ()
    init_containers: tuple[GuardedContainer, ...] = ()
    service_account_name: str = ""
    service_account: str = ""
    volumes: tuple[Volume, ...] = ()


class JobObject(Object):
    parallelism: Whole | None = Field(None, validation_alias=AliasPath("spec", "parallelism"))
    completions: Whole | None = Field(None, validation_alias=AliasPath("spec", "completions"))
    pod_marks: Marks = Field(Marks(), validation_alias=AliasPath("spec", "template", "metadata"))
    pod: Pod = Field(validation_alias=AliasPath("spec", "template", "spec"))


class Devices(Fragment):
    device_class_name: str = ""
    count: Whole = 1

    @property
    def gpus(self) -> int:
        return max(1, self.count) if "gpu" in self.device_class_name or "mig" in self.device_class_name else 0


class DeviceRequest(Fragment):
    exactly: Devices = Devices()
    first_available: tuple[Devices, ...] = ()


class Claim(Fragment):
    requests: tuple[DeviceRequest, ...] = Field((), validation_alias=AliasPath("spec", "devices", "requests"))


def prefix_from(name: str) -> str:
    """As a generateName, with room for eight more characters in a Job's name."""
    return f"{name[:54].rstrip('.-')}-"


def account_of(pod: Raw) -> str:
    """`serviceAccount` is the old spelling, which counts only when the new one is missing."""
    return str(pod.get("serviceAccountName") or pod.get("serviceAccount") or "")


def without_nulls(node: Any) -> Any:
    """A copy. To Kubernetes a null field is an absent one, but a null in a map of strings is an empty string."""
    if isinstance(node, list):
        return [without_nulls(each) for each in node]
    if not isinstance(node, dict):
        return node
    return {
        key: {name: "" if text is None else text for name, text in value.items()}
        if key in _STRING_MAPS and isinstance(value, dict)
        else without_nulls(value)
        for key, value in node.items()
        if value is not None
    }


_STRING_MAPS = ("labels", "annotations", "nodeSelector", "data", "stringData")


def walk(node: object, path: str = "") -> Iterator[tuple[str, str, Any]]:
    """Every key in a document, with its path and its value."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield (here := f"{path}.{key}".lstrip(".")), str(key), value
            yield from walk(value, here)
    elif isinstance(node, list):
        for index, value in enumerate(node):
            yield from walk(value, f"{path}[{index}]")


_REFERENCES = {
    "secretKeyRef": ("Secret", "name"),
    "secretRef": ("Secret", "name"),
    "nodePublishSecretRef": ("Secret", "name"),
    "secret": ("Secret", "secretName"),
    "configMapKeyRef": ("ConfigMap", "name"),
    "configMapRef": ("ConfigMap", "name"),
    "configMap": ("ConfigMap", "name"),
    "persistentVolumeClaim": ("PersistentVolumeClaim", "claimName"),
}
_NAMES = {
    "serviceAccountName": "ServiceAccount",
    "serviceAccount": "ServiceAccount",
    "priorityClassName": "PriorityClass",
    "runtimeClassName": "RuntimeClass",
    "resourceClaimName": "ResourceClaim",
    "resourceClaimTemplateName": "ResourceClaimTemplate",
}


def references(pod: Raw) -> Iterator[tuple[str, Needed, bool]]:
    """Each object that a Pod names: where, which, and whether the Pod can start without it."""
    for path, key, value in walk(pod):
        if key in _REFERENCES and isinstance(value, dict):
            kind, field = _REFERENCES[key]
            yield path, Needed(kind=kind, name=str(value.get(field, value.get("name")))), value.get("optional") is True
        elif key in _NAMES and value and (path == key or path.startswith("resourceClaims")):
            yield path, Needed(kind=_NAMES[key], name=str(value)), (_NAMES[key], value) == ("ServiceAccount", "default")
        elif path == "imagePullSecrets" and isinstance(value, list):
            for name in (each.get("name") for each in value if isinstance(each, dict)):
                yield path, Needed(kind="Secret", name=str(name)), False


def claimed_gpus(pod: Raw, companions: Sequence[Raw]) -> tuple[int, list[str]]:
    """For each Pod, and the claims that had to be guessed at, as one GPU each, since the file does not define them."""
    defined = {(each["kind"], each["metadata"].get("name")): each for each in companions}
    count, guessed = 0, []
    for _, needed, _ in references(pod):
        if not needed.kind.startswith("ResourceClaim"):
            continue
        if not (claim := defined.get((needed.kind, needed.name))):
            guessed.append(needed.name)
            continue
        spec = claim.get("spec") if needed.kind == "ResourceClaimTemplate" else claim
        for request in read(Claim, spec, f"{needed.kind}/{needed.name}").requests:
            count += max(each.gpus for each in (request.exactly, *request.first_available))
    return count + len(guessed), guessed
