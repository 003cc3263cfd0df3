"""What users can do to an ensemble."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from lowtide.api.ensemble_spec import EnsembleSpec, GroupSpec, MoreJobs
from lowtide.api.teams import ADMIN, TeamSpec
from lowtide.errors import Conflict, NotFound, Refusal
from lowtide.store.database import take_lock
from lowtide_hub.actions.ensemble_needs import find_lacks
from lowtide_hub.actions.fits import FitChecker
from lowtide_hub.actions.fleet_snapshots import FleetSnapshots
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.submission import another_user
from lowtide_hub.audit.subjects import of_ensemble
from lowtide_hub.context import Context
from lowtide_hub.ensembles import changes
from lowtide_hub.ensembles.admission import Admission, Model
from lowtide_hub.ensembles.algorithms import Algorithms
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.ensembles.sizing import with_first_sizes
from lowtide_hub.keys import key_for, the_one
from lowtide_hub.store import clusters, ensembles, teams


@dataclass(frozen=True)
class EnsembleActions:
    hub: Context
    snapshots: FleetSnapshots
    pipeline: Pipeline
    algorithms: Algorithms
    on_change: Callable[[], None]

    async def get(self, name: str, team: str | None) -> Ensemble:
        """A team's, or with no team whoever's it is. Another team's is as absent as one that never was."""
        async with self.hub.database.read() as connection:
            by_team = await ensembles.named(connection, name)
        if ensemble := the_one("an ensemble", name, by_team, team):
            return ensemble
        raise NotFound(f"No ensemble is named {name!r}. `lowtide ensemble status` lists them.")

    async def submit(
        self, spec: EnsembleSpec, caller: TeamSpec | None, user: str | None, *, dry_run: bool
    ) -> tuple[Ensemble, bool]:
        """The ensemble, and whether it is new. `user` is who has signed in."""
        if refused := another_user(spec.user, user):
            raise refused
        team = caller.name if caller else spec.team or ADMIN
        async with self.hub.database.read() as connection:
            if earlier := (await ensembles.named(connection, spec.name)).get(team):
                return _repeat_of(earlier, spec), False
        model, admission = await self._model(spec, team, caller), await self._admission(spec, spec.jobs, team, user)
        ensemble = await asyncio.to_thread(admission.admit, spec, secrets.token_hex(3), model)
        if dry_run:
            return ensemble, False
        async with self.hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            await take_lock(connection, teams.lock_for(team))
            by_team = await ensembles.named(connection, spec.name)
            if earlier := by_team.get(team):
                return _repeat_of(earlier, spec), False
            ensemble = ensemble.model_copy(update={"key": key_for(team, spec.name, is_shared=bool(by_team))})
            template = await self.snapshots.template(connection, team, {})
            ensemble = with_first_sizes(ensemble, await self.snapshots.take(connection, ensemble, template, {}))
            await ensembles.save(connection, ensemble, [], None)
        self.on_change()
        return ensemble, True

    async def add(self, ensemble: Ensemble, more: MoreJobs, actor: str, user: str | None) -> Ensemble:
        admission = await self._admission(ensemble.spec, more.jobs, ensemble.team, user)
        groups = await asyncio.to_thread(admission.more_groups, ensemble, more.jobs)
        return await self.change(
            ensemble, lambda stored, now: changes.add_groups(stored, groups, now), actor, "jobs-added"
        )

    async def change(
        self, seen: Ensemble, edit: Callable[[Ensemble, datetime], changes.Changed], actor: str, done: str
    ) -> Ensemble:
        """`done` names the edit in the audit log."""
        async with self.hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            if not (before := await ensembles.find(connection, seen.id)):
                raise NotFound(f"No ensemble is named {seen.name!r}.")
            ensemble, history = edit(before, self.hub.clock())
            await ensembles.save(connection, ensemble, history, before)
            await self.hub.record(connection, actor, of_ensemble(done, before, ensemble))
        self.on_change()
        return ensemble

    async def _admission(
        self, spec: EnsembleSpec, groups: Sequence[GroupSpec], team: str, user: str | None
    ) -> Admission:
        """Carbon matters here only to a budget."""
        carbon = {} if team == ADMIN else await self.snapshots.carbon([m.cluster for m in spec.members], None)
        async with self.hub.database.read() as connection:
            template = await self.snapshots.template(connection, team, carbon)
        lacks = await find_lacks(FitChecker(self.hub), spec, groups, template)
        return Admission(self.pipeline, self.algorithms, replace(template, verified_user=user), lacks)

    async def _model(self, spec: EnsembleSpec, team: str, caller: TeamSpec | None) -> Model:
        """What the team's own ensemble of that name learned. The admin may name another's, if only one has it."""
        if not spec.model_from:
            return {}
        async with self.hub.database.read() as connection:
            by_team = await ensembles.named(connection, spec.model_from)
        if team in by_team:
            return by_team[team].learned
        others = {} if caller else by_team
        if len(others) == 1:
            return next(iter(others.values())).learned
        message, suggestion = "is not an ensemble", "Use one that `lowtide ensemble status` lists"
        if others:
            message, suggestion = f"is an ensemble of each of {', '.join(sorted(others))}", "Set team to one of them"
        raise Refusal.of("model", "model_from", message, suggestion, value=spec.model_from)


def _repeat_of(earlier: Ensemble, spec: EnsembleSpec) -> Ensemble:
    if earlier.digest != spec.digest():
        raise Conflict(f"Ensemble {spec.name!r} was already submitted with another body. Choose a new name.")
    return earlier
