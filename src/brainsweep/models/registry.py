"""Turns the names that users type into providers, and finds what is wrong before anything runs."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Protocol, cast

from brainsweep.config.models import ModelConfig
from brainsweep.config.schema import RULES_JUDGE, TEMPLATE_GENERATOR, Config
from brainsweep.errors import InputError
from brainsweep.models.backend import Backend, Spec
from brainsweep.models.prices import price_of
from brainsweep.records.chat import Model, Role
from brainsweep.redaction import references, register_config, storable_settings

BASELINE = "baseline"
_PROVIDERS = ("openai", "anthropic", "bedrock", "ollama", "hf")
# The settings that only some providers understand.
_SPECIFIC = ("api", "base_url", "api_key_env", "region", "headers", "stream")


class _Provider(Protocol):
    VARIABLES: tuple[str, ...]
    SETTINGS: set[str]

    def connect(self, spec: Spec) -> Backend:
        """Opens nothing yet. Raises InputError."""


def _provider(spec: Spec) -> _Provider:
    return cast(_Provider, import_module(f"brainsweep.models.providers.{spec.provider}"))


def roles(config: Config) -> list[tuple[Role, str]]:
    """Every use of a model in a run."""
    uses: list[tuple[Role, str]] = [("executor", name) for name in config.model]
    if config.generator != TEMPLATE_GENERATOR:
        uses.append(("generator", config.generator))
    if config.judge != RULES_JUDGE:
        uses.append(("judge", config.judge))
    return uses


def resolve(name: str, config: Config) -> Spec:
    settings = config.models.get(name) or ModelConfig()
    provider, _, model = (settings.model or name).partition("/")
    if provider in (*_PROVIDERS, BASELINE) and model.strip():
        return Spec(name, provider, model, settings)
    if name in config.models and not settings.model:
        raise InputError(f"the entry {name!r} under `models` needs `model: provider/name`.")
    guesses = [*config.models, *(f"{known}/{model or provider}" for known in _PROVIDERS)]
    close = get_close_matches(settings.model or name, guesses, n=1, cutoff=0.8)
    raise InputError(
        f"unknown model {settings.model or name!r}. "
        + (f"Did you mean {close[0]!r}? " if close and close[0] != name else "")
        + f"Write provider/name, where the provider is {', '.join(_PROVIDERS)} or {BASELINE}, "
        "or a name from `models` in the config."
    )


def limited_models(config: Config) -> list[str]:
    """The run's models, each once, without the scripted ones."""
    names = dict.fromkeys(name for _, name in roles(config))
    return [name for name in names if resolve(name, config).provider != BASELINE]


def concurrency(name: str, config: Config) -> int:
    """The model's own limit if it has one, or else the run's."""
    return (config.models.get(name) or ModelConfig()).concurrency or config.concurrency


def connect(spec: Spec) -> Backend:
    provider = _provider(spec)
    for key in _SPECIFIC:
        given = getattr(spec.settings, key) != ModelConfig.model_fields[key].default
        if given and key not in provider.SETTINGS:
            raise InputError(f"{spec.provider}/ models do not take `{key}`. Remove it.")
    return provider.connect(spec)


def baseline(spec: Spec, role: Role) -> Model:
    from brainsweep.models.baseline import BASELINES

    if spec.model not in BASELINES:
        raise InputError(f"there is no such baseline. There are: {', '.join(BASELINES)}.")
    if role != "executor":
        raise InputError("a baseline is a scripted executor, and can take no other role.")
    return BASELINES[spec.model]


@contextmanager
def naming(role: Role, name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{role} {name}: {error}") from None


def check_models(config: Config) -> None:
    """Raise InputError unless every model of the run can be called, as far as we can tell here."""
    register_config(config)
    for role, name in roles(config):
        with naming(role, name):
            spec = resolve(name, config)
            if spec.provider == BASELINE:
                baseline(spec, role)
                continue
            connect(spec)
            if (config.max_cost or spec.settings.price) and price_of(spec) is None:
                raise InputError(
                    "--max-cost needs its price, which is not known. Under `models` in the "
                    "config, give it `price: {input: USD, output: USD}`, per million tokens."
                )


def environment(config: Config) -> dict[str, str]:
    """The variables of this process that a worker needs in order to call the run's models."""
    names: set[str] = set()
    for name in limited_models(config):
        spec = resolve(name, config)
        names.update(_provider(spec).VARIABLES, references(spec.settings.model_dump_json()))
        names.add(spec.settings.api_key_env or "")
    return {name: os.environ[name] for name in sorted(names) if name in os.environ}


def model_fingerprint(name: str, config: Config) -> str:
    """Changes with what is asked of whom; not with the address, keys, limits or price."""
    identity: object = name
    if name not in (TEMPLATE_GENERATOR, RULES_JUDGE):
        spec = resolve(name, config)
        stored = storable_settings(config)["models"].get(name, {})
        identity = [spec.provider, spec.model, spec.settings.api, stored.get("parameters", {})]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
