"""The audit log as the API shows it."""

from pydantic import Field, JsonValue

from lowtide.differences import difference_lines
from lowtide.values import Instant, Value


class AuditEntry(Value):
    at: Instant
    actor: str
    action: str = Field(description="The kind of thing and what was done to it", examples=["cluster.changed"])
    subject: str = Field(description="The thing's name")
    before: dict[str, JsonValue] = Field(description="The fields that changed, as they were. Empty if it was added")
    after: dict[str, JsonValue] = Field(description="The same fields, as they became. Empty if it was removed")

    @property
    def kind(self) -> str:
        return self.action.partition(".")[0]

    @property
    def lines(self) -> list[str]:
        return list(difference_lines(self.before, self.after))


class AuditRecord(AuditEntry):
    """An entry as the log lists it. Reports hold the bare entry, so that those of closed months stay as they were."""

    team: str | None = Field(None, description="The team that it concerns, such as a job's. Null for the whole fleet")

    @property
    def lines(self) -> list[str]:
        return list(difference_lines(self.before, self.after, by_item=True))


class AuditPage(Value):
    entries: tuple[AuditRecord, ...]
    next: str | None
    """The `cursor` for the next page, if there is one."""
