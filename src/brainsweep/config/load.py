"""Makes the settings of a run from brainsweep.yaml and the flags."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainsweep.config.files import beside, decode, read_bytes
from brainsweep.config.schema import Config
from brainsweep.config.validation import validate
from brainsweep.config.yaml_file import MAX_BYTES, Source, parse_yaml

CONFIG_NAMES = ("brainsweep.yaml", "brainsweep.yml")


def load_config(path: Path | None, **flags: Any) -> Config:
    """Read the config file, and apply the flags.

    Flags override the file, unless they are None or empty. False and 0 do override it.
    """
    path = path or next((found for found in map(Path, CONFIG_NAMES) if found.exists()), None)
    flags["store"] = flags.get("store") or os.environ.get("BRAINSWEEP_STORE")
    given = {key: value for key, value in flags.items() if value not in (None, "", [], (), {})}
    written = _read(path) if path else {}
    if isinstance(given.get("meta"), Mapping):  # Labels add to the file's.
        given["meta"] = written.get("meta", {}) | {k: str(v) for k, v in given["meta"].items()}
    # A flag that chooses the cases overrides the file's other way of choosing them.
    if "suite" in given:
        written["cases"] = ()
    if "cases" in given or given.get("suite") == "core":
        written |= {"suite": "core", "level": ()}
    return make_config(written | given)


def make_config(values: Mapping[str, Any]) -> Config:
    return _validate(Source(dict(values)))


def _read(path: Path) -> dict[str, Any]:
    source = parse_yaml(decode(read_bytes(path, MAX_BYTES), path), path)
    if source.values is None:
        return {}
    config = _validate(source)
    values = {key: getattr(config, key) for key in config.model_fields_set}
    values["cases"] = [str(beside(path, case).resolve()) for case in config.cases]
    if "store" in values and "://" not in config.store:
        values["store"] = str(beside(path, config.store).resolve())
    if config.brain and config.brain.command:
        folder = str(beside(path, config.brain.cwd or ".").resolve())
        values["brain"] = config.brain.model_copy(update={"cwd": folder})
    return values


def _validate(source: Source) -> Config:
    if isinstance(source.values, dict) and isinstance(source.values.get("models"), list | str):
        if "model" in source.values:
            raise source.error("a list under `models` means `model`; keep one of them", "models")
        values = {"model" if key == "models" else key: each for key, each in source.values.items()}
        lines = {("model",): line} if (line := source.line("models")) else {}
        source = replace(source, values=values, lines=source.lines | lines)
    return validate(Config, source)
