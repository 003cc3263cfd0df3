"""Asks the dispatchers whether each member's cluster has the claims and the service account that a group names."""

from collections.abc import Sequence

from lowtide.api.ensemble_spec import EnsembleSpec, GroupSpec
from lowtide_hub.actions.fits import FitChecker, question_about
from lowtide_hub.admission.submission import Submission
from lowtide_hub.ensembles.admission import Lacks
from lowtide_hub.jobs.kinds import needs_named


async def find_lacks(
    fit_checker: FitChecker, spec: EnsembleSpec, groups: Sequence[GroupSpec], template: Submission
) -> Lacks:
    """What each cluster lacks for each group. What cannot be checked passes, since the owner named the cluster."""
    team, known = template.team, template.catalog.clusters_for(template.team)
    folders = {
        name: each for name, each in template.catalog.folders.items() if each.admits(team) and not each.host_path
    }
    clusters = [known[name] for name in {member.cluster for member in spec.members} & known.keys()]
    questions = []
    for group in groups:
        mounted = (folders[mount.vfolder] for mount in group.mounts if mount.vfolder in folders)
        needs = needs_named([folder.claim or folder.name for folder in mounted], group.service_account)
        asked = (each for each in clusters if needs and each.spec.executor != "local")
        questions.append([question_about(needs, each, team.namespace if team else None) for each in asked])
    answers = await fit_checker.answers(questions, known)
    return {
        (group.name, cluster): fit.lacks
        for group, fits in zip(groups, answers, strict=True)
        for cluster, fit in fits.items()
        if fit.lacks
    }
