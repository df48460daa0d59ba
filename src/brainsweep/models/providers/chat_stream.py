"""Puts a streamed chat completion together, as if it had come whole."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from brainsweep.models import wire

_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")


def join_stream(body: bytes) -> dict[str, Any]:
    """Join the chunks into one completion. Raises ValueError if the stream was cut off."""
    whole: dict[str, Any] = {}
    deltas, reason = [], None
    for event in _events(body):
        whole |= {key: event[key] for key in ("model", "usage", "error") if event.get(key)}
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                deltas.append(choice.get("delta") or {})
                reason = choice.get("finish_reason") or reason
    if reason is None and "error" not in whole:
        raise ValueError("the stream has no end")
    message: dict[str, Any] = {}
    for key in _TEXTS:
        if pieces := [delta[key] for delta in deltas if delta.get(key) is not None]:
            message[key] = "".join(pieces)
    message["reasoning_details"] = _listed(deltas, "reasoning_details")
    message["tool_calls"] = _calls(_listed(deltas, "tool_calls"))
    return whole | {"choices": [{"message": message, "finish_reason": reason}]}


def _events(body: bytes) -> Iterator[Any]:
    lines: list[bytes] = []
    for line in (*body.splitlines(), b""):
        if line.startswith(b"data:"):
            lines.append(line[5:].strip())
        elif not line and lines:
            if lines != [b"[DONE]"]:
                yield wire.loads(b"\n".join(lines))
            lines = []


def _listed(deltas: list[Any], key: str) -> list[Any]:
    return [item for delta in deltas for item in delta.get(key) or ()]


def _calls(pieces: list[Any]) -> list[dict[str, Any]]:
    # Gemini sends several calls under one index, or none, so a new id starts a new call too.
    ids: dict[int | None, str] = {}
    grouped = defaultdict(list)
    for piece in pieces:
        index = piece.get("index")
        ids[index] = piece.get("id") or ids.get(index, "")
        grouped[index, ids[index]].append(piece)
    calls = []
    for group in grouped.values():
        functions = [piece.get("function") or {} for piece in group]
        name = next((part["name"] for part in functions if part.get("name")), "")
        arguments = "".join(part.get("arguments") or "" for part in functions)
        calls.append(group[0] | {"function": {"name": name, "arguments": arguments}})
    return calls
