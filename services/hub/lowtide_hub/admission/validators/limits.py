"""What a team may do, and how much of it. The admin has no limits."""

from collections.abc import Iterator

from lowtide.errors import Fault
from lowtide.figures import plain
from lowtide.resources import TOLERANCE, Resources, unit_of
from lowtide_hub.admission.gpus import gpu_types_for
from lowtide_hub.admission.submission import Submission

_ASK_FOR_MORE = "Ask for less, or ask an admin for more"


def privileges(submission: Submission) -> Iterator[Fault]:
    if not (team := submission.team):
        return
    request = submission.request

    def fault(field: str, message: str, suggestion: str) -> Fault:
        return Fault.of("privileges", field, message, suggestion, value=getattr(request, field))

    if request.team not in (None, team.name):
        yield fault("team", f"is not this token's team, {team.name!r}", "Leave it out")
    if request.priority > team.max_priority:
        yield fault("priority", f"is above the team's cap of {team.max_priority}", f"Use {team.max_priority} or less")
    if request.privileged and not team.allow_privileged:
        yield fault("privileged", "is not allowed for this team", "Leave it out, or ask an admin for allow_privileged")
    if request.service_account not in (None, *team.service_accounts):
        own = ", ".join(team.service_accounts)
        yield fault("service_account", "is not one of this team's", f"Use one of: {own}" if own else "Leave it out")


def quota(submission: Submission) -> Iterator[Fault]:
    """Refuse a job that alone could never run, or is one too many. Any other waits at its gate for the quota.

    An adopted Job is spared, here and by `budget`: it is held at its gate instead.
    """
    if not (team := submission.team) or submission.request.in_place:
        return
    if why := team.quota.why_no_more_jobs(submission.usage.jobs):
        suggestion = "Wait for a job to end, or cancel one" if team.quota.jobs else _ASK_FOR_MORE
        yield Fault.of("quota", "jobs", why, suggestion, value=1.0)
    demand = submission.size.total if submission.size else Resources()
    for name, most in team.quota.exceeded_by(demand).items():
        message = f"the team's quota is {most:g} {unit_of(name)}, and this job alone needs {demand[name]:g}"
        yield Fault.of("quota", name, message, _ASK_FOR_MORE, value=demand[name])
    if demand.gpu and (limits := team.quota.gpus):
        clusters = submission.choice.clusters.values()
        types = {name for each in clusters for name in gpu_types_for(submission.request, each, by_labels=True)}
        short = sorted(name for name in types if name in limits and demand.gpu > limits[name] + TOLERANCE)
        if short and len(short) == len(types):
            each = " and ".join(f"{limits[name]:g} {name} GPUs" for name in short)
            message = f"the team's quota is {each}, and this job alone needs {demand.gpu:g} of one type"
            suggestion = "Ask for fewer, allow another type, or ask an admin for more"
            yield Fault.of("quota", "gpu", message, suggestion, value=demand.gpu)


def budget(submission: Submission) -> Iterator[Fault]:
    team, usage = submission.team, submission.usage
    if not team or submission.request.in_place or (budget_g := team.carbon_budget_g) is None:
        return
    if usage.receipts_g + usage.estimates_g + submission.estimate_g > budget_g + TOLERANCE:
        yield Fault(
            rule="budget",
            field="carbon_budget_g",
            value=submission.estimate_g,
            message=(
                f"the team's carbon budget for {submission.now:%B} is {_grams(budget_g)}; receipts have taken "
                f"{_grams(usage.receipts_g)}, unfinished jobs will take about {_grams(usage.estimates_g)}, "
                f"and this adds about {_grams(submission.estimate_g)}"
            ),
            suggestion="Ask for less, cancel a waiting job, or ask an admin for a larger budget",
        )


def _grams(amount: float) -> str:
    """A tonne is 1000000 g, not 1e+06 g."""
    return f"{plain(amount, 6)} g"
