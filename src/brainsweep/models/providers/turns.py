"""The shape that Anthropic and Bedrock both require: alternating turns, none of them empty."""

from collections.abc import Callable, Sequence
from typing import Any

from brainsweep.records.chat import Message

Blocks = list[dict[str, Any]]


def alternating(messages: Sequence[Message], blocks: Callable[[Message], Blocks]) -> Blocks:
    """Group messages into turns of the user and the assistant.

    Tool results are the user's, and the results of parallel calls share one turn.
    """
    turns: Blocks = []
    for message in messages:
        if message.role == "system":
            continue
        role = "assistant" if message.role == "assistant" else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += message.native or blocks(message)
    return turns


def system_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(message.content for message in messages if message.role == "system")


def not_blank(text: str) -> str:
    return text if text.strip() else "(empty)"
