"""The HTTP surface that all services share: health, metrics, the token check and bounded bodies."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector
from pydantic import BaseModel

from lowtide import __version__
from lowtide.errors import TooLarge, Unavailable
from lowtide.files.documents import parse_json
from lowtide.service.api_pages import serve_api_pages
from lowtide.service.metrics import render_metrics
from lowtide.service.problems import MEDIA_TYPE, ProblemDetails, answer_errors_as_problems
from lowtide.settings import Settings

Check = Callable[[], Awaitable[object]]
"""Returns if a dependency works, and raises `Unavailable` if not."""

CHECK_SECONDS = 2.0
UNAUTHORIZED = (
    401,
    "This route needs `Authorization: Bearer TOKEN`, with a valid token. `lowtide token` prints the admin's.",
    {"WWW-Authenticate": "Bearer"},
)


def create_app(
    title: str, checks: Mapping[str, Check], registry: CollectorRegistry, settings: Settings | None = None
) -> FastAPI:
    """`settings` has the tokens for which `/metrics` gives names."""
    errors: dict[int | str, dict[str, Any]] = {
        "4XX": {"description": "A problem", "content": {MEDIA_TYPE: {"schema": inline_schema(ProblemDetails)}}}
    }
    app = FastAPI(title=title, version=__version__, responses=errors, docs_url=None, redoc_url=None)
    serve_api_pages(app)
    answer_errors_as_problems(app)
    ProcessCollector(registry=registry)

    @app.get("/healthz", tags=["health"])
    async def alive() -> dict[str, str]:
        """The process is up."""
        return {"status": "ok"}

    @app.get("/readyz", tags=["health"])
    async def ready() -> Response:
        """200 if every server that this service needs answers, else 503."""
        results = dict(zip(checks, await asyncio.gather(*map(_outcome, checks.values())), strict=True))
        if failing := [f"{name}: {result}" for name, result in results.items() if result != "ok"]:
            raise Unavailable("; ".join(failing))
        return JSONResponse({"status": "ok", "checks": results})

    @app.get("/metrics", tags=["health"])
    async def metrics(request: Request) -> Response:
        """Prometheus metrics. Names, as of groups and clusters, are given only for the metrics token or the admin's."""
        token = get_authorization_scheme_param(request.headers.get("authorization"))[1]
        return Response(render_metrics(registry, settings, token), media_type=CONTENT_TYPE_LATEST)

    return app


async def _outcome(check: Check) -> str:
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            await check()
    except TimeoutError:
        return f"no answer in {CHECK_SECONDS:g} s"
    except Unavailable as error:
        return str(error)
    return "ok"


Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def require_token(token: str) -> Callable[[Bearer], Awaitable[None]]:
    """A dependency for `APIRouter(dependencies=[Depends(...)])`."""

    async def check(given: Bearer) -> None:
        if not given or not secrets.compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(*UNAUTHORIZED)

    return check


async def read_json(request: Request, *, max_bytes: int, max_nesting: int) -> object:
    """Parse a JSON body, whatever its content type says. FastAPI's own parsing has no limits."""
    return parse_json(await read_bytes(request, max_bytes=max_bytes), max_nesting=max_nesting)


async def read_bytes(request: Request, *, max_bytes: int, suggestion: str = "Send less") -> bytes:
    def check(size: int) -> None:
        if size > max_bytes:
            raise TooLarge.of("size-limit", "body", f"is larger than the limit of {max_bytes:,} bytes", suggestion)

    if (stated := request.headers.get("content-length", "")).isdecimal():
        check(int(stated))
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        check(len(data))
    return bytes(data)


def documented_body(model: type[BaseModel], example: object = None) -> dict[str, Any]:
    """The `openapi_extra` of a route that calls `read_json`. By default, the example is the model's first."""
    schema = inline_schema(model)
    content = {"schema": schema, "example": example or next(iter(schema.get("examples", ())), None)}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def documented_patch(example: object) -> dict[str, Any]:
    """The same for a JSON merge patch."""
    return {"requestBody": {"content": {"application/json": {"schema": {"type": "object"}, "example": example}}}}


@cache
def inline_schema(model: type[BaseModel]) -> dict[str, Any]:
    """A model's schema with its definitions written in place, since OpenAPI would look for them elsewhere."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        named = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        return {key: inline(value) for key, value in {**named, **node}.items() if key != "$ref"}

    return dict(inline(schema))
