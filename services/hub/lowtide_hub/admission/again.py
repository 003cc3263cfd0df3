"""A stored job as a submission, so that today's rules and limits can judge whether it may run again."""

from collections.abc import Mapping
from datetime import datetime

from lowtide.api.job_spec import Mount
from lowtide.api.teams import TeamSpec, Usage
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.admission.submission import ClusterRules, Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.jobs.flat import flat_fields
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.spec import DEFAULT_IMAGE

_NOT_ASKED_AGAIN = {"deadline", "deadline_minutes", "not_before", "team", "manifest"}
"""A deadline that has passed makes it late, and is no reason to refuse it."""


def submission_for(
    job: Job,
    catalog: Catalog,
    now: datetime,
    team: TeamSpec | None,
    usage: Usage,
    intensity: Mapping[str, float],
    rules: ClusterRules,
) -> Submission:
    spec, names = job.spec, JobRequest.model_fields.keys() - _NOT_ASKED_AGAIN
    fields = {name: value for name, value in flat_fields(spec).items() if name in names}
    fields["mounts"] = [Mount(path=x.path, vfolder=x.vfolder, mode=x.mode) for x in fields.get("mounts", ())]
    if spec.manifest:
        fields |= {"read_manifest": spec.manifest, "pod_size": spec.asked or spec.per_container}
    elif fields["image"] == DEFAULT_IMAGE:
        del fields["image"]
    request, excused = JobRequest.model_validate(fields), ("image",) if spec.may_run_locally else ()
    user = spec.user if spec.user_verified else None
    return Submission(
        request, job.name, catalog, now, team, usage, intensity, rules, excused=excused, verified_user=user
    )
