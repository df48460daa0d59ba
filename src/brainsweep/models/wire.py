"""JSON as models really write it. A lone surrogate becomes U+FFFD, in either direction."""

import json
from contextlib import suppress
from typing import Any

import orjson


def loads(data: bytes | str) -> Any:
    """Parse JSON. Raises ValueError."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        text = data if isinstance(data, str) else data.decode("utf-8-sig", "replace")
    try:
        return json.loads(dumps(json.loads(text)))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=dict)
    except orjson.JSONEncodeError:
        # Escaping would be valid JSON too, but the big providers answer that with a 400.
        return clean(json.dumps(value, ensure_ascii=False, default=dict)).encode()


def clean(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def arguments_text(arguments: Any) -> str:
    """A call's arguments as JSON text. Servers also send an object, or encode the text twice."""
    if not isinstance(arguments, str):
        return dumps(arguments or {}).decode()
    if arguments.lstrip().startswith('"'):
        with suppress(ValueError):
            inner: str = loads(arguments)
            if isinstance(loads(inner), dict):
                return inner
    return arguments


def arguments_object(text: str) -> dict[str, Any]:
    """A call's arguments, for the history. Servers reject a history that holds broken ones."""
    try:
        value = loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
