"""The Helm chart's custom resources, and the changes to them that would stop a manifest or its reader."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import yaml

from tests.compatibility.breaks import READ, SENT, Break, Kind, Place

FOLDER = Path(__file__).parents[2] / "deploy/helm/lowtide/crds"


def described() -> dict[str, dict]:
    """Each definition by its kind."""
    specs = [_parsed(path.read_text())["spec"] for path in sorted(FOLDER.glob("*.yaml"))]
    return {spec["names"]["kind"]: _definition(spec) for spec in specs}


@cache
def _parsed(text: str) -> dict:
    return yaml.safe_load(text)


def _definition(spec: dict) -> dict:
    names = spec["names"]
    return {
        "scope": spec["scope"],
        "names": [names["plural"], names["singular"], *names.get("shortNames", ()), *names.get("categories", ())],
        "versions": {
            f"{spec['group']}/{version['name']}": version["schema"]["openAPIV3Schema"]
            for version in spec["versions"]
            if version["served"]
        },
    }


def breaks(old: dict, new: dict) -> Iterator[Break]:
    for kind, was in old.items():
        yield from _definition_breaks(was, new[kind], kind) if kind in new else [Place.named(kind).gone]


def _definition_breaks(was: dict, now: dict, kind: str) -> Iterator[Break]:
    place = Place.named(kind)
    if was["scope"] != now["scope"]:
        yield place.broke(Kind.TYPE, f"is no longer {was['scope']}")
    yield from (Place.named(f"kubectl get {name}").gone for name in was["names"] if name not in now["names"])
    for version, schema in was["versions"].items():
        if version not in now["versions"]:
            yield Place.named(f"{version} {kind}").gone
            continue
        (sent, read), (taken, written) = _halves(schema), _halves(now["versions"][version])
        yield from SENT.breaks(sent, taken, place)
        yield from READ.breaks(read, written, place)


def _halves(schema: dict) -> tuple[dict, dict]:
    """What users write, and the status that they read."""
    fields = schema["properties"]
    return (
        schema | {"properties": {name: field for name, field in fields.items() if name != "status"}},
        {"properties": {name: field for name, field in fields.items() if name == "status"}},
    )
