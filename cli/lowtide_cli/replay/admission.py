"""Whether each job of a trace could ever run in the fleet, and on its home."""

from collections.abc import Sequence
from dataclasses import replace

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.teams import TeamSpec
from lowtide.errors import suggest_one_of
from lowtide.resources import shortfall, unit_of
from lowtide_cli.replay.listing import Listing
from lowtide_cli.replay.results import TraceJob
from lowtide_cli.replay.virtual_hub import as_admitted
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import eligibility, is_suited


class TraceAdmission:
    """Refuses what the hub would, by its line. But a home that could never run a job with no data is only dropped."""

    def __init__(self, listing: Listing, clusters: Sequence[ClusterSpec], teams: Sequence[TeamSpec]) -> None:
        self._listing = listing
        self._fleet = {spec.name: Cluster(spec=spec) for spec in clusters}
        self._rooms = {name: cluster.declared for name, cluster in self._fleet.items()}
        self._names = {name.casefold(): name for name in self._fleet}
        self._gpu_types = {name for cluster in self._fleet.values() for name in cluster.capacity.gpu_types}
        self._has_other_limits = any(spec.cordoned or spec.pools for spec in clusters)
        self._quotas = {team.name: team.quota for team in teams}

    def admit(self, row: int) -> TraceJob:
        """The job of that row, with its clusters spelled as they are."""
        job = self._listing.jobs[row]
        job = replace(
            job,
            home_cluster=job.home_cluster and self._cluster(row, "home_cluster", job.home_cluster),
            affinity_clusters=tuple(
                sorted({self._cluster(row, "affinity_clusters", n) for n in job.affinity_clusters})
            ),
            gpu_type=self._known_gpu_types(row, job),
        )
        self._check_size(row, job)
        is_plain = not (self._has_other_limits or (job.gpu and self._gpu_types))
        self._check_quota(row, job, [None] if is_plain else self._usable_gpu_types(row, job))
        home = job.home_cluster
        if home and home in (job.affinity_clusters or self._fleet):
            is_able = job.demand.fits(self._rooms[home]) if is_plain else is_suited(as_admitted(job), self._fleet[home])
        else:
            is_able = False
        if job.data_gb:
            self._check_data(row, job, is_able=is_able)
        return job if is_able else replace(job, home_cluster=None)

    def _cluster(self, row: int, field: str, name: str) -> str:
        if name.casefold() not in self._names:
            problem = (
                "is not a known cluster" if field == "home_cluster" else f"names the unknown cluster {name[:60]!r}"
            )
            suggestion = f"{suggest_one_of(name, self._fleet)}, or add it to the clusters file"
            raise self._listing.refuse(row, field, problem, suggestion)
        return self._names[name.casefold()]

    def _known_gpu_types(self, row: int, job: TraceJob) -> tuple[str, ...]:
        """Slurm gives the type that a job happened to get, which binds it only if the fleet knows that name."""
        if not job.gpu or not job.gpu_type or self._gpu_types.intersection(job.gpu_type):
            return job.gpu_type if job.gpu else ()
        if "gpu_type" not in self._listing.columns:
            return ()
        suggestion = "Add it to a cluster's gpus, or leave the cell empty"
        known = ", ".join(sorted(self._gpu_types)) or "none"
        raise self._listing.refuse(row, "gpu_type", f"is not among the clusters' types of GPU ({known})", suggestion)

    def _check_size(self, row: int, job: TraceJob) -> None:
        demand = job.demand
        rooms = {name: self._rooms[name] for name in job.affinity_clusters} or self._rooms
        if not any(demand.fits(room) for room in rooms.values()):
            field = min((demand.lacking_in(room) for room in rooms.values()), key=len)[0]
            problem = f"fits no cluster{' that it names' * bool(job.affinity_clusters)}: "
            problem += f"the job {shortfall(demand, rooms)}"
            raise self._listing.refuse(row, field, problem, "Give a cluster that much, or remove the line")

    def _usable_gpu_types(self, row: int, job: TraceJob) -> list[str | None]:
        if not (found := eligibility(as_admitted(job), self._fleet, job.submitted_at)).usable:
            problem = "fits no cluster: " + "; ".join(f"on {name}, {why}" for name, why in found.ruled_out.items())
            raise self._listing.refuse(row, "job_id", problem, "Change a cluster, or remove the line")
        return [gpu_type for gpu_type, _ in found.gpu_choices] or [None]

    def _check_quota(self, row: int, job: TraceJob, gpu_types: Sequence[str | None]) -> None:
        if not (quota := self._quotas.get(job.team or "")):
            return
        demands = [job.demand.with_gpu_type(each) for each in gpu_types]
        if all(exceeded := [quota.exceeded_by(demand) for demand in demands]):
            name, most = next(iter(exceeded[0].items()))
            problem = f"has a quota of {most:g} {unit_of(name)}, and the job alone needs {demands[0][name]:g}"
            raise self._listing.refuse(row, "team", problem, "Raise the quota, or remove the line")

    def _check_data(self, row: int, job: TraceJob, *, is_able: bool) -> None:
        if not (home := job.home_cluster):
            if not job.affinity_clusters:
                problem = "is the data of a job with no home, so nothing says where it lies"
                suggestion = "Give its home_cluster, or name in affinity_clusters the clusters that can read it"
                raise self._listing.refuse(row, "data_gb", problem, suggestion)
        elif not is_able or self._fleet[home].spec.cordoned:
            problem = f"is data on {home}, which {'is cordoned' if is_able else 'could never run the job'}"
            raise self._listing.refuse(row, "data_gb", problem, "Change the job's home, or leave the cell empty")
