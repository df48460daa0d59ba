"""The workload in Inspect AI, with its settings for speed."""

import json

import inspect_ai
import peer_workload as work
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver, use_tools
from inspect_ai.tool import ToolDef
from openai import DefaultAioHttpClient


def model(name: str) -> Model:
    return get_model(
        f"openai-api/bench/{name}",
        base_url=work.BASE_URL,
        api_key=work.API_KEY,
        config=GenerateConfig(max_connections=work.CONCURRENCY),
        stream=False,
        # The SDK's faster transport.
        http_client=DefaultAioHttpClient(),
    )


@solver
def make_fixture(generator: Model) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        repetition = int(state.sample_id)
        fixture = work.plant((await generator.generate(work.setup_prompt(repetition))).completion)
        state.metadata["fixture"] = fixture
        state.messages = []
        for question, answer in work.earlier_tests():
            state.messages.append(ChatMessageUser(content=question))
            state.messages.append(ChatMessageAssistant(content=answer))
        state.messages.append(ChatMessageUser(content=work.execution_prompt(repetition, fixture)))
        return state

    return solve


@scorer(metrics=[mean()])
def judged(judge: Model) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        fixture, answer = state.metadata["fixture"], state.output.completion
        reply = await judge.generate(work.judge_prompt(int(state.sample_id), fixture, answer))
        verdict = json.loads(reply.completion)
        return Score(value=int(verdict["passed"]), explanation=verdict["notes"])

    return score


task = inspect_ai.Task(
    dataset=[Sample(id=number, input="generated") for number in range(1, work.TRIALS + 1)],
    solver=[make_fixture(model("generator")), use_tools(ToolDef(work.brain_fetch)), generate()],
    scorer=judged(model("judge")),
)
(log,) = inspect_ai.eval(
    task,
    model=model("executor"),
    log_dir=str(work.STORE),
    max_samples=work.CONCURRENCY,
    display="none",
    ctl_server=False,
    log_realtime=False,
    log_buffer=500,
    log_model_api=False,
    log_header_only=True,
)
if log.results is None:
    raise SystemExit(str(log.error))
(scores,) = log.results.scores
work.report(round(scores.metrics["mean"].value * (scores.scored_samples or 0)))
