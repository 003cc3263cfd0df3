"""The variables that every run gets, on any executor."""

from lowtide.messages.runs import Run, Workload


def run_environment(cluster: str, run: Run, workload: Workload) -> dict[str, str]:
    ours = {"LOWTIDE_JOB_ID": run.job_id, "LOWTIDE_CLUSTER": cluster, "LOWTIDE_ATTEMPT": str(run.attempt)}
    return workload.env | ours
