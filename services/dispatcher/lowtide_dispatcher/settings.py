"""The dispatcher's own settings."""

from typing import Annotated

from pydantic import Field

from lowtide.settings import Settings
from lowtide.values import shaped_like

WEEK_MINUTES = 7 * 24 * 60

Image = Annotated[str, shaped_like(r"\S+", "is not an image's name; write it as in busybox:latest, with no spaces")]


class DispatcherSettings(Settings):
    allow_local: bool = Field(False, description="Whether jobs may run as processes on this host")
    namespace: str = Field(
        "default", min_length=1, description="Where Jobs are made. If unset, the context's comes first"
    )
    stuck_minutes: float = Field(
        10, gt=0, le=WEEK_MINUTES, description="How long a Pod may be stuck on its image, its config or on room"
    )
    start_minutes: float = Field(
        60, gt=0, le=WEEK_MINUTES, description="How long a Pod that shows no error may take to start on its Node"
    )
    keep_ended_minutes: float = Field(
        10, ge=0, le=WEEK_MINUTES, description="How long an ended Job or working folder is kept"
    )
    stop_grace_seconds: int = Field(10, ge=1, le=3600, description="The time between TERM and KILL when a run stops")
    placeholder_image: Image = Field(
        "busybox:latest", description="The image, with `sleep`, of the Pods that hold idle nodes"
    )
