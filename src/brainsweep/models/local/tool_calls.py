"""Finds tool calls in generated text, in the notations of the common chat templates."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from brainsweep.models import wire
from brainsweep.records.chat import Tool, ToolCall

# Granite 4, Qwen and Hermes; then Granite 3, Mistral and Llama 3, which do not close theirs.
_OPENER = re.compile(r"<tool_call>|<\|tool_call\|>|\[TOOL_CALLS\]|<\|python_tag\|>")
_CLOSER = "</tool_call>"
_NAME_THEN_JSON = re.compile(r"([\w.-]+)(?:\[CALL_ID\]\w+)?\[ARGS\](.*)", re.DOTALL)
_XML_NAME = re.compile(r"<function=([^>\n]+)>")
_XML_ARGUMENT = re.compile(r"<parameter=([^>\n]+)>\s*(.*?)(?:</parameter>|\Z)", re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"]*)"')


def is_marker(token: str) -> bool:
    """Whether a tokenizer's special token belongs to one of these notations, or to thinking."""
    others = (_CLOSER, "[ARGS]", "[CALL_ID]", "<think>", "</think>")
    return token in others or _OPENER.fullmatch(token) is not None


def new_call(name: str, arguments: Any) -> ToolCall:
    # Mistral's templates accept only ids of nine letters and digits.
    return ToolCall(uuid4().hex[:9], name, wire.arguments_text(arguments))


def split_tool_calls(text: str, tools: Sequence[Tool]) -> tuple[str, tuple[ToolCall, ...]]:
    """The rest of the text, and the calls. A garbled call is kept, for the tool to refuse."""
    if not tools:
        return text, ()
    said, *marked = _OPENER.split(text)
    if not marked:
        # Llama 3 writes a bare object, which is a call only if it names a tool.
        bare = _json_calls(text)
        offered = {tool.name for tool in tools}
        return ("", tuple(bare)) if bare and bare[0].name in offered else (text, ())
    calls: list[ToolCall] = []
    for piece in marked:
        body, _, rest = piece.partition(_CLOSER)
        calls += _calls(body.strip(), tools)
        said += rest
    return said.strip(), tuple(calls)


def _calls(body: str, tools: Sequence[Tool]) -> list[ToolCall]:
    if found := _XML_NAME.match(body):
        schemas = {tool.name: tool.parameters.get("properties", {}) for tool in tools}
        schema = schemas.get(found[1], {})
        pairs = _XML_ARGUMENT.findall(body)
        arguments = {key: _typed(value.strip(), schema.get(key, {})) for key, value in pairs}
        return [new_call(found[1], arguments)]
    if found := _NAME_THEN_JSON.match(body):
        return [new_call(found[1], found[2])]
    name = _NAME.search(body)
    return _json_calls(body) or [new_call(name[1] if name else "unreadable", body)]


def _json_calls(text: str) -> list[ToolCall]:
    try:
        value = wire.loads(text)
    except ValueError:
        return []
    return [
        new_call(item["name"], item.get("arguments", item.get("parameters")))
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, dict) and isinstance(item.get("name"), str)
    ]


def _typed(value: str, schema: Any) -> Any:
    try:
        return value if schema.get("type", "string") == "string" else wire.loads(value)
    except ValueError:
        return value
