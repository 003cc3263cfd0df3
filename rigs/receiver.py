"""A webhook's receiver on loopback. It shares no code with the product's own signing."""

import asyncio
import hashlib
import hmac
import json
import ssl
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from rigs.ports import LOOPBACK
from rigs.waiting import eventually


@dataclass(frozen=True)
class Post:
    path: str
    headers: Mapping[str, str]
    body: bytes

    @property
    def payload(self) -> Any:
        return json.loads(self.body)

    def is_signed_with(self, secret: str) -> bool:
        signed = ".".join((self.headers["webhook-id"], self.headers["webhook-timestamp"], self.body.decode()))
        digest = hmac.new(b64decode(secret[len("whsec_") :]), signed.encode(), hashlib.sha256).digest()
        return self.headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"


@dataclass
class Receiver:
    """Answers with `status`, except that `/silent` never answers, and the body of `/endless` never ends."""

    url: str = ""
    status: int = 204
    posts: list[Post] = field(default_factory=list)

    async def answer(self, request: web.Request) -> web.StreamResponse:
        self.posts.append(Post(request.path_qs, request.headers.copy(), await request.read()))
        if request.path == "/endless":
            await (reply := web.StreamResponse()).prepare(request)
            await reply.write(b"and so on")
        if request.path in ("/silent", "/endless"):
            await asyncio.Event().wait()
        return web.Response(status=self.status, headers={"Location": f"{self.url}/elsewhere"})

    async def got(self, count: int) -> list[Post]:
        """All its posts, once it has at least that many."""
        return await eventually(lambda: len(self.posts) >= count and list(self.posts), what=f"{count} posts")


@asynccontextmanager
async def open_receiver(tls: ssl.SSLContext | None = None) -> AsyncIterator[Receiver]:
    receiver, app = Receiver(), web.Application()
    app.router.add_route("*", "/{path:.*}", receiver.answer)
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, LOOPBACK, 0, ssl_context=tls).start()
        receiver.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{runner.addresses[0][1]}"
        yield receiver
    finally:
        await runner.cleanup()
