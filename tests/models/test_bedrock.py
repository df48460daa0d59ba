"""Converse, through the real boto3, which checks each request against Amazon's own schema."""

import pytest
from aiohttp import web

from brainsweep.errors import ContextOverflowError, InputError, ModelError, ModelStoppedError
from brainsweep.executors.kinds import check_roles
from brainsweep.records.chat import Message, Usage
from support.provider import Provider, executor, in_turn, many, once_together, provider, round_trip

NOVA = "bedrock/amazon.nova-micro-v1:0"
SIGNED = {"reasoningContent": {"reasoningText": {"text": "Hmm.", "signature": "signed"}}}
SEALED = {"reasoningContent": {"redactedContent": "c2VhbGVk"}}
USE = {"toolUse": {"toolUseId": "a", "name": "lookup", "input": {"name": "gate"}}}
PRICE = {"input": 1, "output": 2}


def output(*content, stop="end_turn"):
    return {
        "output": {"message": {"role": "assistant", "content": list(content)}},
        "stopReason": stop,
        "usage": {
            "inputTokens": 10,
            "outputTokens": 5,
            "totalTokens": 22,
            "cacheReadInputTokens": 7,
        },
        "metrics": {"latencyMs": 1},
    }


def fault(status, kind, text="No."):
    headers = {"x-amzn-errortype": kind}
    return lambda: web.json_response({"message": text}, status=status, headers=headers)


async def test_a_signed_request_makes_a_round_trip_with_its_reasoning():
    replies = output(SIGNED, SEALED, USE, stop="tool_use"), output({"text": "Hi"})
    limits = {"inferenceConfig": {"maxTokens": 99}}
    async with provider(in_turn(*replies)) as server:
        first, second = await round_trip(server, model=NOVA, parameters=limits, price=PRICE)
    request, sent = server.seen[1].request, server.seen[1].body
    assert request.path == "/model/amazon.nova-micro-v1:0/converse"
    assert request.headers["authorization"].startswith("AWS4-HMAC-SHA256")
    assert set(sent) == {"messages", "system", "toolConfig", "inferenceConfig"}
    assert sent["messages"][1]["content"] == [SIGNED, SEALED, USE]
    assert sent["messages"][2]["content"] == [
        {"toolResult": {"toolUseId": "a", "content": [{"text": "48213"}]}}
    ]
    assert (first.finish, first.message.thinking.strip()) == ("tool_calls", "Hmm.")
    assert (second.message.content, second.usage) == ("Hi", Usage(17, 5, pytest.approx(27e-6)))


async def test_calls_overlap_with_a_server_on_the_same_event_loop():
    async with (
        provider(once_together(3, output({"text": "Hi"}))) as server,
        executor(server.config(NOVA, concurrency=12, price=PRICE)) as model,
    ):
        replies = await many(model, 30)
    assert [reply.message.content for reply in replies] == ["Hi"] * 30
    assert 2 < server.peak <= 12


async def test_endings_and_odd_text_come_through_after_passing_faults():
    replies = (
        fault(429, "ThrottlingException"),
        fault(424, "ModelErrorException"),
        lambda: web.Response(text="<html>Hello</html>"),
        output({"text": "a\ud800\0"}, stop="max_tokens"),
        output(stop="guardrail_intervened"),
    )
    async with provider(in_turn(*replies)) as server:
        cut = await server.ask(model=NOVA, price=PRICE)
        refused = await server.ask([Message("user", "b\udc00")], model=NOVA, price=PRICE)
    assert (cut.finish, cut.message.content, refused.finish) == ("length", "a\ufffd\0", "refusal")
    assert server.seen[-1].body["messages"][0]["content"] == [{"text": "b\ufffd"}]


@pytest.mark.parametrize(
    ("sent", "raised", "requests"),
    [
        (fault(400, "ValidationException", "Input is too long."), ContextOverflowError, 1),
        (
            fault(400, "ValidationException", "The model identifier is invalid"),
            ModelStoppedError,
            1,
        ),
        (fault(403, "AccessDeniedException"), ModelStoppedError, 1),
        (fault(500, "InternalServerException"), ModelError, 2),
    ],
)
async def test_errors_are_told_apart_and_boto3_adds_no_retries(sent, raised, requests):
    async with provider(in_turn(sent)) as server:
        with pytest.raises(ModelError, match=r"executor m: HTTP \d+: \w+Exception") as caught:
            await server.ask(model=NOVA, retries=1, price=PRICE)
    assert (caught.type, len(server.seen)) == (raised, requests)


async def test_a_parameter_that_converse_lacks_stops_the_model_unsent():
    async with provider(in_turn(output())) as server:
        with pytest.raises(ModelStoppedError, match=r"temperature.*inferenceConfig"):
            await server.ask(model=NOVA, parameters={"temperature": 0}, price=PRICE)
    assert not server.seen


def test_a_missing_region_is_bad_input(monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    with pytest.raises(InputError, match="Set AWS_REGION"):
        check_roles(Provider().config(NOVA))
