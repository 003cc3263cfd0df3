"""A small issuer of JWTs on loopback, which a test can make misbehave. It signs with no code of the product's."""

import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from rigs.ports import LOOPBACK


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


class Issuer:
    def __init__(self, url: str, now: datetime) -> None:
        self.url, self.now, self.is_up = url, now, True
        self.keys: dict[str, Any] = {"first": new_key()}
        """Those that it publishes, by id. The last one signs."""
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "device_authorization")}
        self.discovery = {"issuer": url, "jwks_uri": f"{url}/keys", **endpoints}
        self.answers: dict[str, dict[str, object]] = {}
        """By path, for any but its discovery document and its keys."""
        self.asked: list[tuple[str, dict[str, str], str | None]] = []
        """Each request's path, form and Authorization."""

    def claims(self, name: str = "ada", *groups: str, **changes: object) -> dict[str, object]:
        """A change to None leaves the claim out."""
        usual = {"iss": self.url, "aud": "lowtide", "sub": name, "exp": self.now.timestamp() + 86_400, "groups": groups}
        usual |= {"email": f"{name}@example.com", "email_verified": True}
        return {claim: value for claim, value in (usual | changes).items() if value is not None}

    def jwt(self, name: str = "ada", *groups: str, **changes: object) -> str:
        key_id, key = list(self.keys.items())[-1]
        algorithm = "ES256" if isinstance(key, ec.EllipticCurvePrivateKey) else "RS256"
        return jwt.encode(self.claims(name, *groups, **changes), key, algorithm, {"kid": key_id})

    @property
    def fetches(self) -> int:
        return sum(path == "/keys" for path, *_ in self.asked)

    def answer(self, path: str) -> tuple[int, object]:
        if not self.is_up:
            return 503, "down"
        if path == "/keys":
            return 200, {"keys": [_public(key) | {"kid": name} for name, key in self.keys.items()]}
        if path == "/.well-known/openid-configuration":
            return 200, self.discovery
        found = self.answers.get(path, {"error": "not_found"})
        return 400 if "error" in found else 200, found


def _public(key: Any) -> dict[str, object]:
    algorithm = jwt.get_algorithm_by_name("ES256" if isinstance(key, ec.EllipticCurvePrivateKey) else "RS256")
    return algorithm.to_jwk(key.public_key(), as_dict=True)


@contextmanager
def open_issuer(now: datetime, tls: ssl.SSLContext | None = None) -> Iterator[Issuer]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            form = dict(parse_qsl(self.rfile.read(int(self.headers.get("content-length", 0))).decode()))
            issuer.asked.append((self.path, form, self.headers.get("authorization")))
            status, answer = issuer.answer(self.path)
            self.send_response(status)
            self.send_header("content-length", str(len(body := json.dumps(answer).encode())))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        issuer = Issuer(f"{'https' if tls else 'http'}://{LOOPBACK}:{server.server_port}", now)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield issuer
        finally:
            server.shutdown()
