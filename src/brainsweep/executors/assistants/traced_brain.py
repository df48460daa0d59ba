"""The brain as an assistant reaches it: every call goes on record, as a model's would."""

import json
from typing import Any

from brainsweep.brain.base import Scope
from brainsweep.brain.tools import MistakeError
from brainsweep.errors import BrainError
from brainsweep.records.chat import Message, ToolCall, ToolResult

MOST_CALLS = 1000  # for one question


class TracedBrain:
    """Passes one question's tool calls to the brain, and keeps them as messages."""

    def __init__(self, scope: Scope) -> None:
        self.tools = scope.tools
        self.messages: list[Message] = []
        self.failure: BrainError | None = None  # kept, since an assistant may swallow it
        self.closed = False
        self._scope = scope
        self._calls = 0

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        self._calls += 1
        if self.closed or self._calls > MOST_CALLS:
            return MistakeError("No further call is answered for this question.").result()
        try:
            result = await self._scope.call(name, arguments)
        except BrainError as failure:
            self.failure = failure
            return MistakeError("The knowledge base failed.").result()
        self.record(name, arguments, result)
        return result

    def record(self, name: str, arguments: dict[str, Any], result: ToolResult) -> None:
        written = json.dumps(arguments, ensure_ascii=False, default=str)
        call = ToolCall(f"call_{len(self.messages) // 2}", name, written)
        self.messages += [
            Message("assistant", "", tool_calls=(call,)),
            Message(
                "tool",
                result.text,
                tool_call_id=call.id,
                tool_name=name,
                is_error=result.is_error,
                source_ids=result.source_ids,
            ),
        ]
