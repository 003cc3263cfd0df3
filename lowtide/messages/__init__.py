"""Everything that services say to each other: past-tense events, and calls with a deadline."""

from typing import ClassVar, Generic, TypeVar

from lowtide.values import Value

R = TypeVar("R", bound=Value)


class Event(Value):
    """Something that has happened. It may arrive twice, late or never, so handlers are idempotent."""

    topic: ClassVar[str]


class Call(Value, Generic[R]):
    """A question with a deadline, for the service that its topic names. The type argument is its reply."""

    topic: ClassVar[str]

    @classmethod
    def reply_type(cls) -> type[R]:
        generics = (getattr(base, "__pydantic_generic_metadata__", None) for base in cls.__mro__)
        reply: type[R] = next(generic["args"][0] for generic in generics if generic and generic["args"])
        return reply
