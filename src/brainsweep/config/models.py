"""The `models:` section of the config."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class ModelConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    headers: dict[str, str] = {}
    parameters: dict[str, Any] = {}
    concurrency: int | None = None
