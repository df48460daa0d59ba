"""The `brain:` section of the config."""

from pydantic import BaseModel, ConfigDict


class BrainConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    url: str | None = None
    command: tuple[str, ...] | None = None
