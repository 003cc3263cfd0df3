"""The work that is held after a restore, as the API shows it."""

from typing import Literal

from pydantic import Field

from lowtide.api.teams import Token
from lowtide.values import Input, Instant, Text, Value


class HeldWork(Value):
    kind: Literal["job", "ensemble"]
    name: str
    team: str
    submitted_at: Instant
    followed_on: str | None = Field(None, description="The cluster on which it may still have a run")


class UnknownRun(Value):
    job_id: str
    team: str | None = Field(None, description="Null for a run that an earlier release made")
    cluster: str


class RestoreRecord(Value):
    needs_review: bool = Field(description="Work is held, or the admin has yet to confirm or cancel all of it")
    noticed_at: Instant | None = None
    evidence: str = ""
    held: tuple[HeldWork, ...] = ()
    tokens: tuple[Token, ...] = Field((), description="Those from the backup that work, even if revoked since")
    unknown_runs: tuple[UnknownRun, ...] = Field((), description="Of jobs submitted after the backup")


class Chosen(Input):
    jobs: tuple[Text, ...] = Field((), description="With no jobs and no ensembles, all that is held")
    ensembles: tuple[Text, ...] = ()
    team: Text | None = Field(None, description="Only this team's")


class Decided(Value):
    decided: tuple[HeldWork, ...]
