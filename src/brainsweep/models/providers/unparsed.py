"""Notices a server that does not turn its model's tool calls into calls."""

import re
from collections.abc import Sequence

from brainsweep.models import wire
from brainsweep.models.backend import Answer, CallError
from brainsweep.models.faults import TOOL_PARSER_ADVICE
from brainsweep.models.json_in_text import json_objects
from brainsweep.models.local.tool_calls import split_tool_calls
from brainsweep.models.thinking import split_thinking
from brainsweep.records.chat import Tool

# Notations that we do not read ourselves: gpt-oss, DeepSeek, Kimi, GLM, Gemma, XML and Python.
_OTHER_CALL = re.compile(
    r"(?:to=functions\.|<｜tool▁sep｜>|<｜tool▁call▁begin｜>|<\|tool_call_begin\|>\s*functions\."
    r"|<tool_call>(?=[\w-]+\s*<arg_key>)|<\|tool_call>call:|<(?:invoke|function) name=\""
    r"|<function=(?=[\w-]+>\s*[<{])|\A\s*(?:<\|\w+\|>)?\[(?=[\w-]+\(\w+=))([\w-]+)"
)


def check_calls(answer: Answer, tools: Sequence[Tool], *, has_parser: bool) -> None:
    """Raise CallError if the server lost a call, in a reply that holds none.

    A call left as text is the model's own failure if it is malformed, or the server has a parser.
    """
    if answer.finish == "tool_calls":
        cause = "the server said that the model called a tool, but sent no call."
    elif not has_parser and answer.finish == "stop" and _is_call(answer.message.content, tools):
        cause = "the server left the model's tool call as text."
    else:
        return
    raise CallError("unparsed", cause + TOOL_PARSER_ADVICE, tokens=answer.tokens)


def _is_call(reply: str, tools: Sequence[Tool]) -> bool:
    text, offered = split_thinking(reply)[0], {tool.name for tool in tools}
    if not any(name in text for name in offered):
        return False
    objects = [found for found in json_objects(text) if found]
    if any("answer" in found for found in objects):
        return False  # It answered, and at most quotes a call.
    names = [found[1] for found in _OTHER_CALL.finditer(text)]
    names += [str(one.get("name")) for one in objects if one.keys() & {"arguments", "parameters"}]
    calls = split_tool_calls(text, tools)[1]
    names += [call.name for call in calls if wire.arguments_object(call.arguments)]
    return not offered.isdisjoint(names)
