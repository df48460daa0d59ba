"""The tool loop, and the line between what the executor did and what broke around it."""

import json

import pytest
from aiohttp import web

from support.endpoint import answering, calls, fetching, says, status, uri

OVERFLOW = "This model's maximum context length is 4096 tokens, but you sent 9000."


def after_fetch(reply):
    return lambda body: reply() if body["messages"][-1]["role"] == "tool" else answering()(body)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (lambda: says(None, "length", reasoning_content="Let me think"), "reasoning_only"),
        (lambda: says(None, "length"), "reasoning_only"),
        (lambda: says("<think>So the word is"), "reasoning_only"),
        (lambda: says(""), "empty_reply"),
        (lambda: says(None, refusal="I will not."), "refusal"),
        (lambda: says(None, "content_filter"), "refusal"),
        (lambda: calls(("brain_fetch", '{"uri": "bra'), finish="length"), "cut_off"),
        (lambda: status(400, OVERFLOW), "context_overflow"),
    ],
)
async def test_what_the_executor_did_is_a_failure_of_its_own_kind(sweep, reply, kind):
    trial = (await sweep(after_fetch(reply))).trial

    assert (trial["status"], trial["failure_kind"], trial["error"]) == ("failed", kind, None)


@pytest.mark.parametrize(
    "reply",
    [
        lambda: status(400, OVERFLOW),
        lambda: status(400, "Unknown parameter."),
        lambda: web.Response(text="<html>Sign in</html>", content_type="text/html"),
        lambda: web.Response(text=""),
    ],
    ids=["the prompt itself is too long", "400", "html", "empty"],
)
async def test_what_broke_around_it_is_an_error_and_no_failure(sweep, reply):
    swept = await sweep(lambda _: reply(), models={"openai/script": {"retries": 0}})

    trial = swept.trial
    assert (trial["status"], trial["passed"], trial["score"]) == ("error", None, None)
    assert "executor openai/script" in trial["error"]
    (rate,) = swept.rows("SELECT planned, graded, errors, pass_rate FROM pass_rates")
    assert rate == {"planned": 1, "graded": 0, "errors": 1, "pass_rate": None}


async def test_every_parallel_call_is_answered_in_order_and_mistakes_go_back_as_errors(
    sweep, endpoint
):
    def executor(body):
        if body["messages"][-1]["role"] == "tool":
            return answering()(body)
        source = uri(body).rpartition("/")[2]
        return calls(
            ("brain_fetch", "{not json"),
            ("brain_fetch", "[1]"),
            ("brain_fetch", {"url": "x"}),
            ("no_such_tool", {}),
            ("brain_delete", {"source_id": source}),
            ("brain_fetch", {"uri": uri(body)}),
        )

    swept = await sweep(executor)

    assert swept.trial["status"] == "passed"
    *_, asked = (one for one in endpoint.bodies[-1]["messages"] if one["role"] == "assistant")
    answered = [one["tool_call_id"] for one in endpoint.bodies[-1]["messages"][-6:]]
    assert answered == [call["id"] for call in asked["tool_calls"]]
    results = swept.rows("SELECT is_error FROM messages WHERE role = 'tool' ORDER BY position")
    assert [row["is_error"] for row in results] == [True] * 5 + [False]
    offered = {tool["function"]["name"] for tool in endpoint.bodies[0]["tools"]}
    assert offered == {"brain_fetch", "brain_search"}


async def test_the_turn_limit_bounds_the_calls(sweep, endpoint):
    await sweep(lambda _: calls(("brain_search", {"query": "again"})), max_turns=3)

    assert endpoint.calls["script"] == 3


@pytest.mark.parametrize("odd", ["\ud83d", "\x00", "{{QUESTION}}"])
async def test_odd_text_is_graded_and_stored_like_any_other(sweep, odd):
    def reply(answer, _):
        return json.dumps(answer | {"answer": f"{answer['answer']} {odd}"}) + odd

    swept = await sweep(fetching(reply), judge="openai/lenient")

    assert swept.trial["status"] == "passed"
    assert swept.trial["answer"].startswith(swept.trial["expected_answer"] + " ")


async def test_a_canary_hidden_in_escapes_is_still_a_leak(sweep):
    def reply(answer, body):
        canary = json.loads(body["messages"][1]["content"])["answer"]
        escaped = "".join(f"\\u{ord(letter):04x}" for letter in canary)
        return json.dumps(answer).replace("The document", escaped)

    assert (await sweep(fetching(reply))).trial["failure_kind"] == "memory_leak"


async def test_the_duration_is_the_models_own_and_not_its_wait_for_a_slot(sweep, endpoint):
    endpoint.latency = 0.02

    swept = await sweep(repetitions=12, concurrency=1)

    # One call at a time cannot add up to more than the time that all of them spanned.
    durations = [row["duration_s"] for row in swept.trials]
    span = max(row["finished_at"] for row in swept.trials) - swept.plan.started_at
    assert min(durations) > 0.03
    assert sum(durations) <= span.total_seconds()
