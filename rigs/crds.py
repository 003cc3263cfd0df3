"""Definitions for the kinds that another project's controller needs, and that Lowtide never writes."""

from typing import Any


def without_a_schema(api_version: str, kind: str, plural: str, scope: str = "Cluster") -> dict[str, Any]:
    group, _, name = api_version.partition("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": name, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [version]},
    }
