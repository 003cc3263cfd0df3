"""Who a JWT's claims say that someone is. Each workload issuer has a prefix that no other issuer can use."""

from collections.abc import Collection
from dataclasses import dataclass

from lowtide.values import Value
from lowtide_hub.sign_on.jwts import Claims, NotSignedIn

LONGEST_NAME = 253
"""That of a job's `user`."""


class Person(Value):
    """Someone whom an issuer vouches for. A service account or a CI job is one too."""

    issuer: str
    name: str
    groups: tuple[str, ...]

    @property
    def actor(self) -> str:
        """Their name, marked where it could be taken for a team's, the admin's or another marked one."""
        is_distinct = ("@" in self.name or ":" in self.name) and not self.name.startswith("user:")
        return self.name if is_distinct else f"user:{self.name}"


@dataclass(frozen=True)
class Naming:
    """How the people's provider names users and groups."""

    user_claim: str
    groups_claim: str
    workload_issuers: Collection[str]

    def lacks_any(self, claims: Claims) -> bool:
        return self._stated_name(claims) is None or self.groups_claim not in claims

    def person(self, claims: Claims) -> Person:
        taken = tuple(f"{name}:" for name in self.workload_issuers)
        name = _checked(self._stated_name(claims) or claims["sub"])
        if name.startswith(taken):
            raise NotSignedIn(f"The name {name!r} belongs to another issuer.")
        stated = claims.get(self.groups_claim)
        groups = (each for each in (stated if isinstance(stated, list) else [stated]) if isinstance(each, str))
        own = tuple(each for each in groups if each.isprintable() and not each.startswith(taken))
        return Person(issuer=claims["iss"], name=name, groups=own)

    def _stated_name(self, claims: Claims) -> object:
        """Anyone can type another's address into a profile, so an email counts only once it is verified."""
        return _verified_email(claims) if self.user_claim == "email" else claims.get(self.user_claim)


def filled_in(claims: Claims, user_info: Claims) -> Claims:
    """An ID token's claims, with those that only the user info has. Each of the two vouches only for its own email."""
    email = _verified_email(claims) or _verified_email(user_info)
    return {**user_info, **claims, "email": email, "email_verified": email is not None}


def _verified_email(claims: Claims) -> object:
    return claims.get("email") if claims.get("email_verified") in (True, "true") else None


def workload(issuer_name: str, claims: Claims) -> Person:
    """Its one group is its own name, whatever groups it claims."""
    name = _checked(f"{issuer_name}:{_checked(claims['sub'])}")
    return Person(issuer=claims["iss"], name=name, groups=(name,))


def _checked(name: object) -> str:
    if not isinstance(name, str) or not name.isprintable() or not 0 < len(name) <= LONGEST_NAME:
        raise NotSignedIn(f"The user's name must be printable text of at most {LONGEST_NAME} characters.")
    return name
