import json

import pytest

from brainsweep.tasks.generate import ATTEMPTS
from support.endpoint import answering, canaries, generator, prompt, says

THREE = ["openai/a", "openai/b", "openai/c"]


@pytest.fixture(autouse=True)
def _three_models(endpoint):
    endpoint.scripts |= dict.fromkeys("abc", answering())


def words(swept):
    return {(row["repetition"], row["expected_answer"]) for row in swept.trials}


@pytest.mark.parametrize("maker", ["template", "openai/generator"])
async def test_three_models_share_five_fixtures_with_five_words(sweep, endpoint, maker):
    swept = await sweep(model=THREE, repetitions=5, generator=maker)

    assert [row["status"] for row in swept.trials] == ["passed"] * 15
    assert len({row["fixture_id"] for row in swept.trials}) == 5
    assert len(words(swept)) == len({word for _, word in words(swept)}) == 5
    assert endpoint.calls["generator"] == (0 if maker == "template" else 5)
    assert [endpoint.calls[name] for name in "abc"] == [10, 10, 10]


async def test_the_seed_alone_decides_the_words(sweep):
    first, again, other = [words(await sweep(repetitions=5, seed=seed)) for seed in (7, 7, 8)]

    assert first == again
    assert first.isdisjoint(other)


@pytest.mark.parametrize("maker", ["template", "openai/generator"])
async def test_the_key_reaches_an_executor_only_through_a_tool_result(sweep, endpoint, maker):
    swept = await sweep(repetitions=5, generator=maker)

    secrets = [word for _, word in words(swept)] + ["A good reply", "correct_answer"]
    for body in endpoint.sent_to("honest"):
        told = body | {"messages": [one for one in body["messages"] if one["role"] != "tool"]}
        assert not [secret for secret in secrets if secret in json.dumps(told)]
        results = json.dumps([one for one in body["messages"] if one["role"] == "tool"])
        assert not [canary for canary in canaries(body) if canary in results]


def spoilt(word):
    def script(body):
        fixture = generator(body)["message"]["content"]
        return says(
            fixture.replace(json.loads(fixture)["expected_answers"][0]["correct_answer"], word)
        )

    return script


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (spoilt("<WORD_A>"), "<WORD_A>"),
        (spoilt("skarnit"), "skarnit"),
        (lambda _: says("Here you are!"), "JSON"),
        (lambda _: says('{"documents": [', "length"), "cut off"),
    ],
)
async def test_a_bad_fixture_is_asked_for_again_then_is_an_error_for_every_model(
    sweep, endpoint, script, cause
):
    endpoint.scripts["bad"] = script

    swept = await sweep(model=THREE, generator="openai/bad")

    assert [(row["status"], row["error_stage"]) for row in swept.trials] == [
        ("error", "generate")
    ] * 3
    assert cause in swept.trials[0]["error"]
    assert dict(endpoint.calls) == {"bad": ATTEMPTS}
    assert cause in prompt(endpoint.bodies[-1])
    assert swept.rows("FROM messages WHERE stage = 'generate' AND role = 'assistant'")


async def test_a_mended_fixture_is_used(sweep, endpoint):
    scripts = iter([spoilt("<WORD_A>"), generator])
    endpoint.scripts["slow"] = lambda body: next(scripts)(body)

    assert (await sweep(generator="openai/slow")).trial["status"] == "passed"


async def test_an_answer_that_redaction_would_blank_is_an_error_and_no_failure(sweep, monkeypatch):
    monkeypatch.setenv("TENANT", "Quillmarsh Ltd")
    case = """
test_id: SECRET
fixture:
  documents: [{source_id: A, content: The supplier is Quillmarsh Ltd.}]
  questions: ["Who is the supplier?"]
  expected_answers: [{question_index: 0, correct_answer: Quillmarsh}]
"""
    models = {"openai/honest": {"headers": {"X-Tenant": "${TENANT}"}}}

    trial = (await sweep(case=case, models=models)).trial

    assert (trial["status"], trial["error_stage"]) == ("error", "generate")
    assert "treats as a secret" in trial["error"]
