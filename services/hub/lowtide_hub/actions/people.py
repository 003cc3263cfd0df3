"""Finds who holds a bearer JWT, and what a person may do now."""

from lowtide_hub.actions.issuers import IssuerClient
from lowtide_hub.context import Context
from lowtide_hub.sign_on.jwts import NotSignedIn, UncheckedJwt, is_for_another_client
from lowtide_hub.sign_on.people import Naming, Person, workload
from lowtide_hub.sign_on.roles import Rights, rights_of
from lowtide_hub.store import catalog


class People:
    def __init__(self, hub: Context) -> None:
        self._hub, settings = hub, hub.settings
        self.provider = IssuerClient(spec, hub.clock) if (spec := settings.oidc_provider) else None
        self.naming = Naming(settings.oidc_user_claim, settings.oidc_groups_claim, settings.oidc_workload_issuers)
        self._workloads = {
            each.issuer: (name, IssuerClient(each, hub.clock)) for name, each in settings.oidc_workload_issuers.items()
        }

    async def holder_of(self, text: str) -> Person:
        token = UncheckedJwt.read(text)
        if self.provider and token.issuer == self.provider.spec.issuer:
            claims = await self.provider.verify(token, self.provider.spec.audience)
            settings = self._hub.settings
            if not settings.oidc_audience and is_for_another_client(claims, settings.oidc_client_id):
                raise NotSignedIn("The JWT was issued to another client. To take those, set LOWTIDE_OIDC_AUDIENCE.")
            return self.naming.person(claims)
        if token.issuer not in self._workloads:
            raise NotSignedIn("The JWT's issuer is not one that this hub trusts.")
        name, issuer = self._workloads[token.issuer]
        return workload(name, await issuer.verify(token, issuer.spec.audience))

    def in_session(self, person: Person) -> Person:
        """The person whom a session holds, if their provider is still the hub's."""
        if person.issuer != self._hub.settings.oidc_issuer:
            raise NotSignedIn("This login is from a provider that the hub no longer trusts.")
        return person

    async def rights(self, person: Person) -> Rights:
        """Read for each request, so that a change to a team takes effect at once on every replica."""
        settings = self._hub.settings
        async with self._hub.database.read() as connection:
            teams = await catalog.TEAMS.load_all(connection)
        return rights_of(person, teams.values(), settings.oidc_admin_groups, settings.oidc_auditor_groups)
