"""Puts a fixture's questions to the model under test, and runs the tools that it calls."""

import asyncio
from dataclasses import dataclass

import orjson

from brainsweep.brain.base import Scope
from brainsweep.errors import BrainError, ContextOverflowError, ModelError
from brainsweep.records.case import Case
from brainsweep.records.chat import (
    Conversation,
    Ending,
    Message,
    Model,
    Reply,
    ToolCall,
    ToolResult,
    Usage,
)
from brainsweep.records.fixture import Fixture
from brainsweep.tasks.instructions import instructions
from brainsweep.tasks.session import planted_session

MOST_CALLS_A_TURN = 64


@dataclass(frozen=True, slots=True)
class Execution:
    conversations: tuple[Conversation, ...] = ()
    usage: Usage = Usage()  # noqa: RUF009 (frozen)
    duration_s: float = 0.0
    model_version: str | None = None
    error: str | None = None  # what broke around the model; its own faults are endings


NOT_BEGUN = Execution()


async def execute(
    model: Model,
    case: Case,
    fixture: Fixture,
    scope: Scope,
    max_turns: int,
    earlier: Execution = NOT_BEGUN,
) -> Execution:
    """Each question has a conversation of its own. Those that `earlier` finished stand."""
    conversations = [one for one in earlier.conversations if one.ending != "error"]
    replies: list[Reply] = []
    error = None
    for question in range(len(conversations), len(fixture.questions)):
        prompt = instructions(case.execution_instructions, fixture, question)
        messages = [*planted_session(fixture), Message("user", prompt)]
        try:
            ending = await _converse(model, scope, max_turns, messages, replies)
            await scope.verify()
        except (ModelError, BrainError) as failure:
            ending, error = "error", str(failure)
        conversations.append(Conversation("execute", question, tuple(messages), ending))
        if error is not None:
            break
    return Execution(
        tuple(conversations),
        sum((reply.usage for reply in replies), earlier.usage),
        earlier.duration_s + sum(reply.duration_s for reply in replies),
        replies[-1].model_version if replies else earlier.model_version,
        error,
    )


async def _converse(
    model: Model, scope: Scope, max_turns: int, messages: list[Message], replies: list[Reply]
) -> Ending:
    """Appends to `messages` and `replies` as it goes, so that an error loses neither."""
    for turn in range(1, max_turns + 1):
        try:
            reply = await model.complete(messages, scope.tools)
        except ContextOverflowError:
            if turn == 1:  # The case's own prompt is too long, which the model cannot help.
                raise
            return "context_overflow"
        replies.append(reply)
        messages.append(reply.message)
        if reply.finish == "length" or reply.finish == "refusal":
            return reply.finish
        if not reply.message.tool_calls:
            return "stop"
        if turn < max_turns:
            messages += await _run_tools(scope, reply.message.tool_calls)
    return "turn_limit"


async def _run_tools(scope: Scope, calls: tuple[ToolCall, ...]) -> list[Message]:
    if len(calls) == 1:
        return [await _run_tool(scope, calls[0], 0)]
    running = [_run_tool(scope, call, position) for position, call in enumerate(calls)]
    messages = []
    # Every call ends before an error is raised, so that none outlives the planting.
    for outcome in await asyncio.gather(*running, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        messages.append(outcome)
    return messages


async def _run_tool(scope: Scope, call: ToolCall, position: int) -> Message:
    try:
        arguments = orjson.loads(call.arguments.strip() or "{}")
    except orjson.JSONDecodeError:
        arguments = None
    if position >= MOST_CALLS_A_TURN:
        result = _refused(f"At most {MOST_CALLS_A_TURN} tool calls are run in one turn.")
    elif isinstance(arguments, dict):
        result = await scope.call(call.name, arguments)
    else:
        result = _refused("The arguments are not a valid JSON object. Call the tool again.")
    return Message(
        "tool",
        result.text,
        tool_call_id=call.id,
        tool_name=call.name,
        is_error=result.is_error,
        source_ids=result.source_ids,
    )


def _refused(reason: str) -> ToolResult:
    return ToolResult(orjson.dumps({"error": reason}).decode(), is_error=True)
