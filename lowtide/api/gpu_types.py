"""A type of GPU as a cluster's admin declares it."""

from pydantic import Field

from lowtide.values import Amount, Gpus, Input, Positive


class GpuType(Input):
    count: Gpus = Field(description="The most that Lowtide may use")
    watts: Positive | None = Field(None, description="For each. By default, the model's typical watts are assumed")
    price_hour: Amount | None = Field(None, description="For each, in the fleet's currency")
