"""Kinds of field that cases and settings share."""

import re
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints


def as_list(value: Any) -> Any:
    """Lets one value stand for a list of one, and null for an empty list."""
    if value is None:
        return ()
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, PurePath) else item for item in items]


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


def _function(reference: str) -> str:
    source, _, name = reference.strip().rpartition(":")
    if not (source and all(map(str.isidentifier, name.split(".")))):
        raise ValueError("must name a file and a function in it, such as agent.py:answer")
    return f"{source}:{name}"


FunctionName = Annotated[str, AfterValidator(_function)]
Regex = Annotated[str, AfterValidator(_regex)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[
    tuple[Name, ...],
    BeforeValidator(as_list, json_schema_input_type=str | list[str] | None),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
]
