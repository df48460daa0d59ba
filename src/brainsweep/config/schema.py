"""The settings of a run. Keys have the names of the flags."""

from pydantic import BaseModel, ConfigDict, Field

from brainsweep.config.brain import BrainConfig
from brainsweep.config.models import ModelConfig

DEFAULT_STORE = ".brainsweep"
TEMPLATE_GENERATOR = "template"
RULES_JUDGE = "rules"


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    cases: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    case: tuple[str, ...] = ()
    model: tuple[str, ...] = ("baseline/retriever",)
    generator: str = TEMPLATE_GENERATOR
    judge: str = RULES_JUDGE
    repetitions: int | None = Field(None, ge=1)
    seed: int | None = None
    name: str = "sweep"
    store: str = DEFAULT_STORE
    concurrency: int = Field(8, ge=1)
    workers: int | None = Field(None, ge=1)
    ray_address: str | None = None
    max_turns: int = Field(8, ge=1)
    max_cost: float | None = Field(None, gt=0)
    fail_under: float | None = Field(None, ge=0, le=1)
    gate: bool = False
    webhook_env: str | None = None
    models: dict[str, ModelConfig] = {}
    brain: BrainConfig | None = None
