"""The `models:` section of the config."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

_Usd = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class PriceConfig(BaseModel):
    """USD per million tokens. Cached tokens cost the same as `input` unless they have a price."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: _Usd
    output: _Usd
    cache_read: _Usd | None = None
    cache_write: _Usd | None = None


class ModelConfig(BaseModel):
    """A named model, or the settings of the `provider/name` that is its key."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    model: str | None = Field(None, description="provider/name. Default: the entry's own key.")
    api: Literal["chat", "responses"] | None = Field(
        None, description="Which of OpenAI's APIs. Default: responses at OpenAI, chat elsewhere."
    )
    base_url: str | None = Field(None, description="The API's address. May hold ${VARIABLE}.")
    api_key_env: str | None = Field(None, description="The variable that holds the key.")
    region: str | None = Field(None, description="The AWS region of a bedrock/ model.")
    headers: dict[str, str] = Field({}, description="Extra headers. May hold ${VARIABLE}.")
    parameters: dict[str, JsonValue] = Field({}, description="Added to each request as written.")
    stream: bool = Field(False, description="Stream replies. Chat Completions only.")
    concurrency: int | None = Field(None, ge=1, description="Calls in flight, over the cluster.")
    requests_per_minute: int | None = Field(None, ge=1, description="Over the whole cluster.")
    tokens_per_minute: int | None = Field(None, ge=1, description="Input plus output, likewise.")
    timeout_s: float = Field(300, gt=0, description="How long one request may take.")
    retries: int = Field(8, ge=0, description="Further tries after a fault. 429s do not count.")
    give_up_s: float = Field(60, gt=0, description="Stop the model after an outage this long.")
    price: PriceConfig | str | None = Field(
        None, description="USD per million tokens, or the provider/name whose list price applies."
    )
