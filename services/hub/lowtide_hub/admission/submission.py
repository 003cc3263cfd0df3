"""All that admission's rules may look at. It holds no connection, so a rule is a pure function."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter

from lowtide.api.job_spec import JobSpec
from lowtide.api.teams import ADMIN, TeamSpec, Usage
from lowtide.carbon import UNKNOWN_INTENSITY
from lowtide.errors import Fault, Refusal
from lowtide.resources import Resources
from lowtide.sites import Site, spot_carbon
from lowtide_hub.admission.calculator import Size, calculate
from lowtide_hub.admission.gpus import gpu_types_for
from lowtide_hub.admission.groups import GroupChoice, Unfit, choose_group, why_not_home, why_not_local
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.baselines import homes_among, outside_maintenance
from lowtide_hub.jobs.expectation import Expectation, window_minutes
from lowtide_hub.jobs.receipt import Homes
from lowtide_hub.meters.measured import Measured, watts_ratio
from lowtide_hub.runtimes.learning import Histories, expect

_NO_BEARING_ON_PLACE = {
    *("job_id", "command", "env", "user", "project", "priority", "retries", "data_gb", "manifest"),
    *("runtime_minutes", "max_runtime_minutes", "not_before", "after", "series", "deadline", "deadline_minutes"),
}
_BEARING_ON_PLACE = attrgetter(*JobRequest.model_fields.keys() - _NO_BEARING_ON_PLACE - {"node_selector"})


@dataclass(frozen=True)
class ClusterRules:
    max_size: int = 1024
    image_modes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The modes that images allow, by pattern. An image that matches none allows all."""


@dataclass(frozen=True)
class Submission:
    request: JobRequest
    job_id: str
    catalog: Catalog
    now: datetime
    team: TeamSpec | None = None
    """None for the admin."""
    usage: Usage = field(default_factory=Usage)
    intensity: Mapping[str, float] = field(default_factory=dict)
    """Each zone's g/kWh now. Given only where there is a budget to check."""
    cluster_rules: ClusterRules = field(default_factory=ClusterRules)
    shares_namespace: bool = False
    """Its team's Jobs are made where another team's may be."""
    is_task: bool = False
    """It is an ensemble's task, so its `affinity_clusters` are Lowtide's choice and not its owner's."""
    excused: Collection[str] = ()
    """Fields that rule out no local cluster: an image that a preparer gave it, or those of a task already placed."""
    known_places: dict[object, "Submission"] | None = None
    """Lets like jobs share the search for clusters. All that are given one dict have one catalog, time and carbon."""
    histories: Histories | None = None
    """Of its team and its series. None for a task, since its ensemble learns for itself."""
    series: str = ""
    verified_user: str | None = None
    """Who signed in to submit it. None for a token."""
    measured: Collection[Measured] = ()
    """The watts of its series."""

    @property
    def deadline(self) -> datetime | None:
        minutes = self.request.deadline_minutes
        return self.now + timedelta(minutes=minutes) if minutes else self.request.deadline

    @property
    def deadline_minutes(self) -> float | None:
        deadline = self.request.deadline
        return self.request.deadline_minutes or ((deadline - self.now) / timedelta(minutes=1) if deadline else None)

    @cached_property
    def expected(self) -> Expectation | None:
        if self.histories is None:
            return None
        return expect(self.histories, self.team.name if self.team else ADMIN, self.series, self.request.stated_minutes)

    @cached_property
    def not_local(self) -> Unfit | None:
        """Why no local cluster could run it."""
        return why_not_local(self.request, self.excused)

    @cached_property
    def _like(self) -> "Submission | None":
        """An earlier job for which a look at every cluster comes out the same."""
        if self.known_places is None or self.request.read_manifest or self.request.in_place:
            return None
        first = self.known_places.setdefault(
            (self.team and self.team.name, _BEARING_ON_PLACE(self.request), *self.request.node_selector.items()), self
        )
        return None if first is self else first

    @cached_property
    def choice(self) -> GroupChoice:
        return self._like.choice if self._like else choose_group(self.request, self.team, self.catalog, self.not_local)

    @cached_property
    def homes(self) -> Homes:
        """A step's baseline starts at a time that is not known yet, so `baseline_for` looks at windows for it."""
        first, start = self._like or self, max(self.now, self.request.not_before or self.now)
        if not first._has_maintenance or self.request.after:
            return first._open_homes
        return outside_maintenance(first._open_homes, self.choice.clusters, start, self._usual_runtime)

    @cached_property
    def _has_maintenance(self) -> bool:
        return any(each.spec.maintenance for each in self.choice.clusters.values())

    @property
    def _usual_runtime(self) -> timedelta:
        minutes, window = self.request.runtime_minutes, window_minutes(self.now, self.request.not_before, self.deadline)
        return timedelta(minutes=self.expected.usual(minutes, window) if self.expected else minutes)

    @cached_property
    def _open_homes(self) -> Homes:
        return homes_among(self.choice.clusters.values(), None if self.why_not_home else self.home, self.now)

    @property
    def home(self) -> str | None:
        """The cluster that is named as its baseline: its team's, unless it is an adopted Job or there is none."""
        return (self.team and not self.request.in_place and self.team.home_cluster) or self.request.home_cluster

    @cached_property
    def why_not_home(self) -> str:
        """Why that cluster could never run it, or nothing."""
        home, group, allowed = self.home, self.choice.group, self.request.affinity_clusters
        if not home or not group or home in self.choice.clusters:
            return ""
        if allowed and home not in allowed and not self.is_task:
            return "it is not among the job's affinity_clusters"
        return why_not_home(home, group, self.request, self.team, self.catalog, self.not_local)

    @cached_property
    def size(self) -> Size | None:
        """With the overhead of its group, if one fits. None if the request does not say how large it is."""
        asked, group = self.request.asked, self.choice.group
        return calculate(asked, self.request.parts, group.overhead_percent if group else 0) if asked else None

    @property
    def watts_ratio(self) -> float:
        return watts_ratio(self.measured, self.size.total, self.catalog.clusters) if self.measured and self.size else 1

    @cached_property
    def estimate_g(self) -> float:
        """Its carbon if it started now on its cleanest cluster. The planner's estimate replaces this."""
        if not (site := (self._like or self)._cleanest) or not self.size:
            return 0
        end = self.now + self._usual_runtime
        watts = site.watts(self.size.total) * self.watts_ratio
        return round(spot_carbon(watts, self.now, end, site.carbon_in(self.intensity)).co2_g, 9)

    @cached_property
    def _cleanest(self) -> Site | None:
        clusters, by_zone, total = self.choice.clusters, self.intensity, self.size.total if self.size else Resources()

        def carbon_rate(site: Site) -> float:
            fixed = site.carbon_intensity
            return site.watts(total) * (by_zone.get(site.zone, UNKNOWN_INTENSITY) if fixed is None else fixed)

        uncordoned = [name for name, each in clusters.items() if not each.spec.cordoned]
        sites = [self.catalog.sites[name] for name in uncordoned or clusters]
        if total.gpu:
            sites = [each for site in sites for each in self._gpu_sites(site, clusters[site.cluster])] or sites
        return min(sites, key=carbon_rate, default=None)

    def _gpu_sites(self, site: Site, cluster: Cluster) -> list[Site]:
        """A cluster's site on each type of GPU that it could have there."""
        if not cluster.gpu_types:
            return [site]
        return [cluster.site_for(name) for name in gpu_types_for(self.request, cluster, by_labels=True)]


def another_user(stated: str | None, verified: str | None) -> Refusal | None:
    """The refusal for someone who has signed in, and writes a `user` that is not their own."""
    if not verified or not stated or stated == verified:
        return None
    return Refusal.of("verified-user", "user", f"is not {verified!r}, who is signed in", "Leave it out", value=stated)


Validator = Callable[[Submission], Iterable[Fault]]
"""Yields each fault that it finds. It runs whatever the others found, so it must expect a faulty request."""
Preparer = Callable[[JobSpec, Submission], JobSpec]
"""Returns the job with something added or changed. It runs only on a valid request."""
