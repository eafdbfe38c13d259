"""How strictly every part of a model file is checked."""

from pydantic import BaseModel, ConfigDict, Field

# A list stops at its first fault; one error for each of a million items would take long.
FAIL_FAST = Field(fail_fast=True)


class Fields(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
