"""Names and ids of tool calls, made fit for servers that refuse them in a request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from uuid import uuid4

from brainsweep.records.chat import Message, Tool

# The narrowest of the providers' rules. MCP also allows dots, and twice the length.
_LONGEST = 64
_ILLEGAL = re.compile(r"[^a-zA-Z0-9_-]")


def legal_name(name: str) -> str:
    return _ILLEGAL.sub("_", name[:_LONGEST]) or "_"


def aliases(tools: Sequence[Tool]) -> dict[str, str]:
    """A legal name, which no other tool has, for each tool that needs one."""
    found: dict[str, str] = {}
    for tool in tools:
        if (alias := legal_name(tool.name)) != tool.name:
            taken, stem, number = {*(one.name for one in tools), *found.values()}, alias, 1
            while alias in taken:
                number += 1
                alias = f"{stem[: _LONGEST - 6]}_{number}"
            found[tool.name] = alias
    return found


def renamed(message: Message, names: Mapping[str, str]) -> Message:
    calls = tuple(replace(one, name=names.get(one.name, one.name)) for one in message.tool_calls)
    tool_name = message.tool_name and names.get(message.tool_name, message.tool_name)
    return replace(message, tool_calls=calls, tool_name=tool_name)


class CallIds:
    """The ids of one conversation. Some servers give one out twice, and then refuse the history."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._taken = {call.id for message in messages for call in message.tool_calls}

    def unique(self, given: object) -> str:
        chosen = str(given or f"call_{uuid4().hex[:24]}")
        if chosen in self._taken:
            chosen = uuid4().hex[:9]  # Mistral accepts only nine letters and digits.
        self._taken.add(chosen)
        return chosen
