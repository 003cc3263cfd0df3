"""What is compared, for each kind of thing that users change."""

from pydantic_core import to_jsonable_python

from lowtide.api.cluster_spec import WITH_LOGIN
from lowtide.values import Value
from lowtide_hub.audit.model import Difference, Fields
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.jobs.model import Job


def of_setting(kind: str, name: str, before: Value | None, after: Value | None) -> Difference:
    """For what the admin declares whole, such as a cluster. All its fields are compared, a hidden login too."""
    old, new = (each.model_dump(mode="json", context=WITH_LOGIN) if each else {} for each in (before, after))
    return Difference(f"{kind}.{'changed' if old and new else 'added' if new else 'removed'}", name, old, new)


def of_job(done: str, before: Job, after: Job) -> Difference:
    """Only what can be changed after submission is compared, so its command, env and keys are never read."""
    old, new = _job_fields(before), _job_fields(after)
    if after.hurried and not before.hurried and before.place and not after.place:  # the start that was given up
        old, new = {**old, "planned_start": to_jsonable_python(before.place.start)}, {**new, "planned_start": None}
    return Difference(f"job.{done}", after.name, old, new, after.spec.team)


def of_ensemble(done: str, before: Ensemble, after: Ensemble) -> Difference:
    return Difference(f"ensemble.{done}", after.name, _ensemble_fields(before), _ensemble_fields(after), after.team)


def _job_fields(job: Job) -> Fields:
    return {
        "phase": job.phase.value,
        "deadline": to_jsonable_python(job.spec.deadline),
        "deadline_minutes": job.spec.deadline_minutes,
        "held": job.held and not job.result,
        "start_now": job.hurried,
    }


def _ensemble_fields(ensemble: Ensemble) -> Fields:
    counts = {name: group.count for name, group in ensemble.groups.items()}
    return {"phase": ensemble.phase.value, "held": ensemble.held_in is not None, "jobs": counts}
