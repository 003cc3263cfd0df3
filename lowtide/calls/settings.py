"""What a router and its consumers must agree on."""

from typing import Annotated

from pydantic import AfterValidator, Field

from lowtide.calls import Queues
from lowtide.errors import Refusal
from lowtide.messages.traffic import service_name
from lowtide.settings import MIB, Settings


class CallSettings(Settings):
    service: Annotated[str, AfterValidator(service_name)] | None = Field(
        None, description="The routed service, as NS/NAME"
    )
    max_held_bytes: int = Field(
        128 * MIB, ge=16 * MIB, description="The most bytes of bodies that it holds at once; past it, 503"
    )
    max_waiting_calls: int = Field(10_000, gt=0, description="For each flavour; fixed when its queue is first made")

    @property
    def queues(self) -> Queues:
        if not self.service:
            raise Refusal.of("required", "--service", "is required", "Give it as NS/NAME")
        return Queues(self.service, self.max_waiting_calls)
