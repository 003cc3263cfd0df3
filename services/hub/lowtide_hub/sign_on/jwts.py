"""Checks a JWT against its issuer's public keys."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import jwt

Claims = Mapping[str, Any]

LONGEST_JWT = 32_768
CLOCK_SKEW_SECONDS = 30
KEY_TYPES = {
    **dict.fromkeys(("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"), "RSA"),
    **dict.fromkeys(("ES256", "ES384", "ES512"), "EC"),
    "EdDSA": "OKP",
}
"""By algorithm. None is symmetric, so a public key can never sign."""


class NotSignedIn(Exception):
    """What was shown proves nobody's identity: a 401."""


@dataclass(frozen=True)
class Key:
    key_id: object
    key_type: str
    algorithm: object
    public: Any


def signing_keys(jwks: Iterable[object]) -> list[Key]:
    """Those of a key set that can check a signature. An issuer may publish others beside them."""
    keys = []
    for each in jwks:
        if isinstance(each, dict) and each.get("kty") in KEY_TYPES.values() and each.get("use", "sig") == "sig":
            with suppress(jwt.PyJWTError, ValueError, TypeError, KeyError):
                keys += [] if "d" in each else [Key(each.get("kid"), each["kty"], each.get("alg"), jwt.PyJWK(each).key)]
    return keys


def is_jwt(token: str) -> bool:
    return token.startswith("ey") and token.count(".") == 2


def is_for_another_client(claims: Claims, client_id: str) -> bool:
    """Whether another client asked for it. A provider may list this one among its audiences all the same."""
    return any(claims.get(name, client_id) != client_id for name in ("azp", "client_id"))


@dataclass(frozen=True)
class UncheckedJwt:
    """A JWT of which nothing is believed yet. `issuer` only chooses among the configured ones."""

    text: str
    issuer: str
    algorithm: str
    key_id: object

    @classmethod
    def read(cls, text: str) -> "UncheckedJwt":
        if len(text) > LONGEST_JWT:
            raise NotSignedIn(f"The JWT is longer than {LONGEST_JWT:,} characters.")
        try:
            found = jwt.decode_complete(text, options={"verify_signature": False})
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise NotSignedIn("The JWT cannot be read.") from None
        algorithm, issuer = found["header"].get("alg"), found["payload"].get("iss")
        if not isinstance(algorithm, str) or algorithm not in KEY_TYPES:
            raise NotSignedIn(f"The JWT's algorithm is not one of {', '.join(KEY_TYPES)}.")
        return cls(text, issuer if isinstance(issuer, str) else "", algorithm, found["header"].get("kid"))

    def claims(self, keys: Iterable[Key], issuer: str, audience: str, now: datetime) -> Claims | None:
        """None if none of the keys signed it."""
        for key in filter(self._may_be_signed_by, keys):
            try:
                claims = jwt.decode(
                    self.text,
                    key.public,
                    algorithms=[self.algorithm],
                    issuer=issuer,
                    audience=audience,
                    options={
                        "require": ["iss", "aud", "sub", "exp"],
                        "enforce_minimum_key_length": True,
                        "verify_exp": False,  # times are judged below, by the hub's clock
                        "verify_nbf": False,
                        "verify_iat": False,
                    },
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
                continue
            except jwt.InvalidAudienceError:
                raise NotSignedIn(f"The JWT's audience is not {audience!r}.") from None
            except jwt.PyJWTError as error:
                raise NotSignedIn(f"The JWT is not valid: {error}.") from None
            _check_times(claims, now.timestamp())
            return claims
        return None

    def _may_be_signed_by(self, key: Key) -> bool:
        is_of_its_kind = key.key_type == KEY_TYPES[self.algorithm] and key.algorithm in (None, self.algorithm)
        return is_of_its_kind and self.key_id in (None, key.key_id)


def _check_times(claims: Claims, now: float) -> None:
    begins, ends = claims.get("nbf", 0), claims["exp"]
    if not all(isinstance(each, int | float) for each in (begins, ends)):
        raise NotSignedIn("The JWT's `exp` or `nbf` is not a number.")
    if not now - CLOCK_SKEW_SECONDS < ends:
        raise NotSignedIn("The JWT has expired.")
    if not begins <= now + CLOCK_SKEW_SECONDS:
        raise NotSignedIn("The JWT is not valid yet. Check the clocks of its issuer and the hub.")
