"""The issuers of JWTs, as the admin states them."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from lowtide.addresses import is_protected
from lowtide.api.sign_on import ProtectedUrl
from lowtide.values import Input


def _issuer_name(name: str) -> str:
    if name == "user" or not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,31}", name):
        raise ValueError("cannot name an issuer; use up to 32 lower-case letters, digits and '-', and not 'user'")
    return name


IssuerName = Annotated[str, AfterValidator(_issuer_name)]
Word = Annotated[str, Field(min_length=1)]


class Issuer(Input):
    """Whose JWTs are taken, and where their keys are."""

    issuer: Word
    audience: Word
    jwks_url: ProtectedUrl | None = None
    """By default, the one that its discovery document names."""
    ca_file: Path | None = None
    token_file: Path | None = None
    """Holds a bearer token for `jwks_url`, which a Kubernetes API server asks for."""

    @model_validator(mode="after")
    def _says_where_its_keys_are(self) -> Self:
        if not self.jwks_url and self.token_file:
            raise ValueError("has a token_file but no jwks_url; state the one address that the token is sent to")
        if not self.jwks_url and not is_protected(self.issuer):
            raise ValueError("has an issuer that is no https URL; mend it, or give a jwks_url")
        return self
