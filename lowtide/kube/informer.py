"""Keeps a copy of some Kubernetes objects current: it lists them, then watches, and backs off while that fails."""

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Generic, TypeVar

import structlog
from aiohttp import ClientResponse

from lowtide.errors import Unavailable
from lowtide.kube.api import REQUEST_SECONDS, Api, Query, Rejected
from lowtide.kube.kinds import Kind, Manifest

log = structlog.get_logger()

T = TypeVar("T")

WATCH_SECONDS = 30
FIRST_PAUSE_SECONDS, LAST_PAUSE_SECONDS = 0.1, 16.0
SOUND_SECONDS = 10.0
"""A watch that lasts this long shows that the trouble is over."""
RETRY_SECONDS = 1.0
FORBIDDEN_RETRY_SECONDS = 5.0


class Informer(Generic[T]):
    def __init__(
        self,
        api: Api,
        kind: Kind,
        parse: Callable[[Manifest], T],
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        on_change: Callable[[], None] = lambda: None,
        on_object: Callable[[T, bool], object] = lambda _object, _is_deleted: None,
        on_listed: Callable[[Collection[str]], None] = lambda _uids: None,
        is_cached: bool = True,
    ) -> None:
        """`on_object` gets each state that is seen, and whether the object was deleted or has left the selectors.

        `on_listed` then gets the uids of each whole list. Any other object was deleted while nobody watched.

        One that is not cached only calls back. It logs its failures, since nobody asks it for `objects`.
        """
        self._api, self._path, self._parse = api, kind.path(namespace), parse
        self._selectors = {"labelSelector": labels, "fieldSelector": fields}
        self._on_change, self._on_object, self._is_cached = on_change, on_object, is_cached
        self._on_listed = on_listed
        self._objects: dict[str, T] = {}
        self._failure = self._logged = ""
        self._tried, self._woken = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._pause_seconds = 0.0

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._run())

    async def objects(self) -> list[T]:
        """The cached objects. The first call starts the watch. Raises `Unavailable` while they may be out of date."""
        self.start()
        await self._tried.wait()
        if self._failure:
            raise Unavailable(self._failure)
        return list(self._objects.values())

    def wake(self) -> None:
        """Cut short the pause after a failure, as when its kind may just have been installed."""
        self._woken.set()

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        while True:
            pause = RETRY_SECONDS
            try:
                version = await self._list()
                while True:
                    began = time.monotonic()
                    try:
                        version = await self._watch(version)
                    finally:
                        if time.monotonic() - began >= SOUND_SECONDS:
                            self._pause_seconds = 0
                    await self._back_off(FIRST_PAUSE_SECONDS)  # a proxy may end every watch at once
            except Exception as error:
                status = error.status if isinstance(error, Rejected) else None
                if status == HTTPStatus.GONE:
                    pause = FIRST_PAUSE_SECONDS  # routine: the server has forgotten our place
                else:
                    pause = FORBIDDEN_RETRY_SECONDS if status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND) else pause
                    self._fail(error, is_installed=status != HTTPStatus.NOT_FOUND)
            await self._back_off(pause)

    async def _list(self) -> str:
        listed: dict[str, T] = {}
        async for page in self._api.pages(self._path, self._selectors):
            listed |= {item["metadata"]["uid"]: self._parse(item) for item in page["items"] or ()}
        self._objects, self._failure = listed if self._is_cached else {}, ""
        for each in listed.values():
            self._call_back(each, is_deleted=False)
        self._on_listed(listed.keys())
        self._tried.set()
        self._on_change()
        return str(page["metadata"]["resourceVersion"])

    async def _watch(self, version: str) -> str:
        """Follow changes until the server ends the watch, and return the place to go on from."""
        watch: Query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": WATCH_SECONDS}
        query = {**self._selectors, **watch, "resourceVersion": version}
        async with self._api.stream("GET", self._path, query=query, seconds=WATCH_SECONDS + REQUEST_SECONDS) as reply:
            async for change in _changes(reply):
                kind, item = change["type"], change["object"]
                if kind == "ERROR":
                    raise Rejected(item["code"], item["message"])
                version = item["metadata"]["resourceVersion"]
                if kind != "BOOKMARK":
                    self._see(item["metadata"]["uid"], self._parse(item), is_deleted=kind == "DELETED")
        return version

    def _see(self, uid: str, found: T, *, is_deleted: bool) -> None:
        if is_deleted:
            self._objects.pop(uid, None)
        elif self._is_cached:
            self._objects[uid] = found
        self._call_back(found, is_deleted=is_deleted)
        self._on_change()

    def _call_back(self, found: T, *, is_deleted: bool) -> None:
        try:
            self._on_object(found, is_deleted)
        except Exception as error:  # one unreadable object must not hide the others
            self._log_once("an object was passed over", error)

    def _fail(self, error: Exception, *, is_installed: bool) -> None:
        is_expected = isinstance(error, Unavailable)
        self._failure = str(error) if is_expected else f"cannot read {self._path}: {error!r}"
        self._tried.set()
        if not is_expected or (is_installed and not self._is_cached):
            self._log_once("a watch failed", error)

    def _log_once(self, event: str, error: Exception) -> None:
        if repr(error) != self._logged:
            self._logged, is_bug = repr(error), not isinstance(error, Unavailable | ValueError)
            log.warning(event, context=self._api.context, path=self._path, reason=str(error), exc_info=is_bug)

    async def _back_off(self, least_seconds: float) -> None:
        """Pause twice as long each time, with jitter, so that a cluster's watches do not return together."""
        self._pause_seconds = min(max(least_seconds, 2 * self._pause_seconds), LAST_PAUSE_SECONDS)
        self._woken.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), self._pause_seconds * random.uniform(0.75, 1))
            self._pause_seconds = 0


async def _changes(reply: ClientResponse) -> AsyncIterator[Any]:
    """Parse one document from each line. An object may be longer than `readline` allows."""
    rest = b""
    async for chunk in reply.content.iter_any():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in filter(None, lines):
            yield json.loads(line)
