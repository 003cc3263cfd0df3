"""Each call is written once, as a generator of steps that does no I/O. A plain or an async driver takes the steps."""

from collections.abc import Callable, Coroutine, Generator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

import httpx

if TYPE_CHECKING:
    from lowtide.client.drivers import Awaiting, Blocking

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Pause:
    seconds: float


Steps = Generator[httpx.Request | Pause, Any, T]
"""A request is answered with its response, or its `httpx.RequestError` is thrown in."""


class call(Generic[P, T]):  # noqa: N801 - a decorator
    """Turns a generator of steps into a plain method of a plain client, and a coroutine method of an async one."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        self.__func__ = steps

    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...
    @overload
    def __get__(self, client: "Blocking", owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: "Awaiting", owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return _method(self.__func__, owner).__get__(client, owner)


@cache
def _method(steps: Callable[..., Steps[Any]], owner: Any) -> Any:
    return owner._driven(steps) if hasattr(owner, "_driven") else steps
