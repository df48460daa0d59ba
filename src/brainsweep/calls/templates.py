"""Puts values into {{PLACEHOLDERS}}, in one pass, so that a value is never read as a template."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from brainsweep.config.calls import PLACEHOLDER
from brainsweep.redaction import expand


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Fill the strings of nested lists and mappings.

    A string that is one placeholder takes the value's type: a number, say, or a list.
    """
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    alone = PLACEHOLDER.fullmatch(template)
    return values[alone[1]] if alone else fill_text(template, values)


def fill_text(template: str, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
    """Fill one string. A value that is no text is written as JSON."""

    def written(name: str) -> str:
        value = values[name]
        return escape(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    parts = PLACEHOLDER.split(template)
    return "".join(written(part) if at % 2 else expand(part) for at, part in enumerate(parts))
