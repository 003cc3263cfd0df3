"""The hub's calls about clusters, hosts, scaling groups and folders."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from lowtide.api.catalog import Folder, ScalingGroup
from lowtide.api.clusters import ClusterList, ClusterRecord
from lowtide.api.hosts import HostList, HostRecord
from lowtide.api.meters import MeterList, MeterRecord
from lowtide.client.hub import HubCalls
from lowtide.client.reading import M, read
from lowtide.client.steps import Steps, call
from lowtide.errors import Conflict


class FleetCalls(HubCalls):
    @call
    def clusters(self) -> Steps[list[ClusterRecord]]:
        """The clusters that the caller may use."""
        return list((yield from self._record(ClusterList, "GET", "clusters")).clusters)

    @call
    def cluster(self, name: str) -> Steps[ClusterRecord]:
        return self._record(ClusterRecord, "GET", "clusters", name)

    @call
    def add_cluster(self, /, *, dry_run: bool = False, **fields: Any) -> Steps[ClusterRecord]:
        """For the admin. With `dry_run`, only test access to it."""
        return self._record(ClusterRecord, "POST", "clusters", body=fields, dry_run=dry_run)

    @call
    def change_cluster(self, name: str, /, **changes: Any) -> Steps[ClusterRecord]:
        """For the admin: give only what changes. None takes a field back to its default."""
        return self._record(ClusterRecord, "PATCH", "clusters", name, body=changes)

    @call
    def add_maintenance(self, cluster: str, start: datetime, end: datetime, reason: str = "") -> Steps[ClusterRecord]:
        """For the admin: a window in which no job is to run there."""
        body = {"start": start, "end": end, "reason": reason}
        return self._record(ClusterRecord, "POST", "clusters", cluster, "maintenance", body=body)

    @call
    def remove_maintenance(self, cluster: str, start: datetime | None) -> Steps[ClusterRecord]:
        """For the admin: remove the window that starts then, or with None all of them."""
        since = start.isoformat() if start else None
        return self._record(ClusterRecord, "DELETE", "clusters", cluster, "maintenance", start=since)

    @call
    def remove_cluster(self, name: str, *, force: bool = False) -> Steps[None]:
        """For the admin. With `force`, its runs count as lost."""
        yield from self._request("DELETE", ("clusters", name), None, {"force": force})

    @call
    def meters(self) -> Steps[list[MeterRecord]]:
        """For the admin: which meters each cluster's Prometheus has, and the watts that they have measured."""
        return list((yield from self._record(MeterList, "GET", "meters")).meters)

    @call
    def hosts(self) -> Steps[list[HostRecord]]:
        """For the admin: the last report of each host whose vCPUs are pinned."""
        return list((yield from self._record(HostList, "GET", "hosts")).hosts)

    @call
    def host(self, name: str) -> Steps[HostRecord]:
        return self._record(HostRecord, "GET", "hosts", name)

    @call
    def scaling_groups(self) -> Steps[list[ScalingGroup]]:
        """Those that the caller may use."""
        return self._entries(ScalingGroup, "scaling-groups")

    @call
    def apply_scaling_group(self, fields: Mapping[str, Any]) -> Steps[ScalingGroup]:
        """For the admin: add one, or replace the one of that name."""
        return self._apply(ScalingGroup, "scaling-groups", fields)

    @call
    def remove_scaling_group(self, name: str) -> Steps[None]:
        yield from self._request("DELETE", ("scaling-groups", name), None, {})

    @call
    def folders(self) -> Steps[list[Folder]]:
        """Those that the caller may mount."""
        return self._entries(Folder, "folders")

    @call
    def apply_folder(self, fields: Mapping[str, Any]) -> Steps[Folder]:
        """For the admin: add one, or replace the one of that name."""
        return self._apply(Folder, "folders", fields)

    @call
    def remove_folder(self, name: str) -> Steps[None]:
        yield from self._request("DELETE", ("folders", name), None, {})

    def _entries(self, model: type[M], route: str) -> Steps[list[M]]:
        answer = yield from self._json("GET", (route,), None, {})
        return [read(model, each) for each in answer[route.replace("-", "_")]]

    def _apply(self, model: type[M], route: str, fields: Mapping[str, Any]) -> Steps[M]:
        try:
            return (yield from self._record(model, "POST", route, body=fields))
        except Conflict:
            return (yield from self._record(model, "PUT", route, fields["name"], body=fields))
