"""The models that make fixtures and judge answers, where a run has any."""

from brainsweep.config.schema import RULES_JUDGE, TEMPLATE_GENERATOR, Config
from brainsweep.models.pool import ModelSet
from brainsweep.records.chat import Model


def generator_of(config: Config, models: ModelSet) -> Model | None:
    name = config.generator
    return None if name == TEMPLATE_GENERATOR else models.get(name, "generator")


def judge_of(config: Config, models: ModelSet) -> Model | None:
    return None if config.judge == RULES_JUDGE else models.get(config.judge, "judge")
