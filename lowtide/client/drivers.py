"""The two ways to take a call's steps. All of the client's I/O is here."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any, Self

import httpx

from lowtide.client.service import ServiceCalls
from lowtide.client.steps import Pause, Steps


class Blocking(ServiceCalls):
    """A plain client of any of our services. Threads may share it."""

    _http: httpx.Client

    def _connect(self, options: dict[str, Any]) -> None:
        self._http = httpx.Client(**options)

    @staticmethod
    def _driven(make_steps: Callable[..., Steps[Any]]) -> Callable[..., Any]:
        @wraps(make_steps)
        def method(self: Blocking, /, *arguments: Any, **named: Any) -> Any:
            steps = make_steps(self, *arguments, **named)
            outcome: httpx.Response | httpx.RequestError | None = None
            while not isinstance(step := _advance(steps, outcome), StopIteration):
                if isinstance(step, Pause):
                    time.sleep(step.seconds)
                    outcome = None
                    continue
                try:
                    outcome = self._http.send(step)
                except httpx.RequestError as error:
                    outcome = error
            return step.value

        return method

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Awaiting(ServiceCalls):
    """An async client of any of our services."""

    _http: httpx.AsyncClient

    def _connect(self, options: dict[str, Any]) -> None:
        self._http = httpx.AsyncClient(**options)

    @staticmethod
    def _driven(make_steps: Callable[..., Steps[Any]]) -> Callable[..., Any]:
        from asyncio import sleep  # slow to load, and a plain client does without it

        @wraps(make_steps)
        async def method(self: Awaiting, /, *arguments: Any, **named: Any) -> Any:
            steps = make_steps(self, *arguments, **named)
            outcome: httpx.Response | httpx.RequestError | None = None
            while not isinstance(step := _advance(steps, outcome), StopIteration):
                try:
                    outcome = await (sleep(step.seconds) if isinstance(step, Pause) else self._http.send(step))
                except httpx.RequestError as error:
                    outcome = error
            return step.value

        return method

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _advance(steps: Steps[Any], outcome: object) -> httpx.Request | Pause | StopIteration:
    """Hand over what came of the last step, and get the next one, or the end with the call's result."""
    try:
        return steps.throw(outcome) if isinstance(outcome, Exception) else steps.send(outcome)
    except StopIteration as end:
        return end
