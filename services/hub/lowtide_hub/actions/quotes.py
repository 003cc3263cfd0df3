"""What would happen to a job if it were submitted now."""

from dataclasses import replace

from lowtide.api.quotes import Quote, QuotedResources
from lowtide.messages.planning import QuoteJob
from lowtide_hub.actions.budgets import BudgetReader
from lowtide_hub.actions.fits import FitChecker
from lowtide_hub.actions.planner import ask_planner
from lowtide_hub.actions.receipts import ReceiptSettler
from lowtide_hub.actions.shares import state_of
from lowtide_hub.context import Context
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.eligibility import eligibility, with_tolerated
from lowtide_hub.jobs.homes import home_rule
from lowtide_hub.jobs.model import Job, Plan
from lowtide_hub.jobs.sizes import work_on
from lowtide_hub.pipelines.quoting import as_quoted
from lowtide_hub.receipts.bills import bill_of_one_run, bill_of_parts
from lowtide_hub.runtimes.wording import runtime_basis
from lowtide_hub.scheduling.engine_terms import offers, plan_from, team_terms, waiting_on
from lowtide_hub.store import clusters, graphs, jobs
from lowtide_hub.teams.shares import by_team

QUOTE_SECONDS = 10.0


async def quote(job: Job, hub: Context, settler: ReceiptSettler, reader: BudgetReader) -> Quote:
    async with hub.database.read() as connection:
        known, live = await clusters.load_all(connection), await hub.live.all(connection)
        state = await state_of(connection, job.spec.team, job.submitted_at)
        graph = await graphs.graph_around(connection, job.waits_for)
        # A manifest with no id gets a fresh one, and the operator quotes what it has adopted under the same id.
        has_own_id = not (job.run_of or job.spec.is_adopted)
        namesakes = await jobs.named(connection, [job.name], job.spec.team) if has_own_id else []
    [job], now = await FitChecker(hub).checked([job], known), job.submitted_at
    known = with_tolerated(known, (job, *live))
    job, not_before, said = as_quoted(job, graph, hub.settings.margin)
    if job.result:
        plan = Plan(place=None, made_at=now, reason=job.message)
    elif (found := eligibility(job, known, now)).usable:
        teams = () if job.spec.is_adopted else (job.spec.team,)  # an adopted Job's hold lapses
        budgets = await reader.lately(teams, ask_engine=True)
        terms = {job.spec.team: team_terms(state, by_team(live)[job.spec.team], known, now)}
        waiting = replace(waiting_on(job, found, known), not_before=not_before)
        question = QuoteJob(now=now, offers=offers(known, live, now), job=waiting, budgets=budgets, teams=terms)
        plan = plan_from(await ask_planner(hub, question, QUOTE_SECONDS), found, now, is_hurried=False)
    else:
        plan = Plan(place=None, made_at=now, reason=found.why_none)
    of_manifest = job.spec.manifest.notes if job.spec.manifest else ()
    answer = Quote(
        reason=plan.reason,
        home_rule=home_rule(job, plan.place.cluster if plan.place else None),
        expected_runtime_minutes=job.allowed_minutes,
        runtime_basis=runtime_basis(job),
        alternatives=plan.alternatives,
        scaling_group=job.spec.scaling_group,
        resources=QuotedResources(per_container=job.spec.per_container, total=job.spec.demand),
        id_taken=bool(namesakes),
        notes=(*map(_taken_note, namesakes), *of_manifest, *said, *_measured_notes(job)),
    )
    if not (place := plan.place):
        return answer
    job = job.model_copy(update={"spec": work_on(job, place.cluster)})
    site = known[place.cluster].site_for(place.gpu_type)
    bill = bill_of_one_run(job, site, place.start, baseline_for(job, known, now))
    if plan.parts:
        bill = bill_of_parts(job, site, ((x.start, x.end) for x in plan.parts), baseline_for(job, known, now))
    receipt = await settler.price(bill)
    figures = {
        "cluster": place.cluster,
        "resources": QuotedResources(per_container=job.spec.per_container, total=job.spec.demand),
        "gpu_type": place.gpu_type,
        "start": place.start,
        "end": bill.runs[-1].end,
        "parts": plan.parts,
        "estimated_co2_g": receipt.co2_g,
        "move_g": receipt.move_g,
        "baseline_cluster": receipt.baseline[0].site.cluster if receipt.baseline else None,
        "baseline_co2_g": receipt.baseline_co2_g,
        "saved_g": receipt.saved_g,
        "estimated_cost": receipt.cost,
        "baseline_cost": receipt.baseline_cost,
        "baseline_assumed": receipt.baseline_assumed,
        "watts_assumed": receipt.watts_assumed,
        "synthetic": receipt.synthetic,
        "notes": (*answer.notes, *(note.removesuffix(".") for note in receipt.notes)),
    }
    return answer.model_copy(update=figures)


def _taken_note(earlier: Job) -> str:
    return f"The id {earlier.name!r} is taken by a job that is {earlier.phase}, so submitting this runs nothing new"


def _measured_notes(job: Job) -> list[str]:
    said = f"It is taken to draw {job.watts_ratio:.3g} times the clusters' stated watts, as its series was metered to"
    return [said] * (job.watts_ratio != 1)
