"""The kinds of executor, and which of them a name given with -m stands for."""

from typing import Protocol

from brainsweep.config.schema import Config
from brainsweep.executors import scripted, tool_loop
from brainsweep.executors.assistants import assistant
from brainsweep.executors.executor import Executor
from brainsweep.models import registry
from brainsweep.models.model_set import ModelSet
from brainsweep.redaction import register_config


class Kind(Protocol):
    """The three functions that the file of a kind of executor holds."""

    def claims(self, name: str, config: Config) -> bool:
        """Whether the name stands for an executor of this kind."""

    def check(self, name: str, config: Config) -> None:
        """Raise InputError if it cannot work. Called before anything starts."""

    def make(self, name: str, config: Config, models: ModelSet) -> Executor:
        """Called once on each worker."""


KINDS: tuple[Kind, ...] = (
    assistant,
    scripted,
    tool_loop,
)


def make_executor(name: str, config: Config, models: ModelSet) -> Executor:
    return _kind_of(name, config).make(name, config, models)


def check_roles(config: Config) -> None:
    """Raise InputError unless every executor, the generator and the judge seem usable."""
    register_config(config)
    for role, name in registry.roles(config):
        with registry.naming(role, name):
            check = _kind_of(name, config).check if role == "executor" else registry.check_model
            check(name, config)


def _kind_of(name: str, config: Config) -> Kind:
    for kind in KINDS:
        if kind.claims(name, config):
            return kind
    raise registry.unknown(name, config)
