"""Kinds of field that cases and settings share."""

from pathlib import PurePath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints


def as_list(value: Any) -> Any:
    """Lets one value stand for a list of one, and null for an empty list."""
    if value is None:
        return ()
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, PurePath) else item for item in items]


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[
    tuple[Name, ...],
    BeforeValidator(as_list, json_schema_input_type=str | list[str] | None),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
]
