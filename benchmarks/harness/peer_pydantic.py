"""The workload in pydantic-evals. It stores nothing by itself, so its report is saved as JSON."""

import asyncio
import json
from dataclasses import dataclass

import peer_workload as work
from openai import AsyncOpenAI, DefaultAioHttpClient
from pydantic_ai import Agent, ModelMessage, ModelRequest, ModelResponse, TextPart
from pydantic_ai.direct import model_request
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EvaluationReason, Evaluator, EvaluatorContext
from pydantic_evals.reporting import EvaluationReportAdapter

# The SDK's faster transport.
client = AsyncOpenAI(http_client=DefaultAioHttpClient())
provider = OpenAIProvider(openai_client=client)
generator, judge = (OpenAIChatModel(name, provider=provider) for name in ("generator", "judge"))
executor = Agent(OpenAIChatModel("executor", provider=provider), tools=[work.brain_fetch])


@dataclass
class Trial:
    fixture: work.Json
    answer: str
    messages: list[ModelMessage]


async def ask(model: OpenAIChatModel, prompt: str, transcript: list[ModelMessage]) -> str:
    """A direct request, which costs less than an agent's run."""
    request = ModelRequest.user_text_prompt(prompt)
    response = await model_request(model, [request])
    transcript += [request, response]
    return response.text or ""


async def trial(repetition: int) -> Trial:
    transcript: list[ModelMessage] = []
    fixture = work.plant(await ask(generator, work.setup_prompt(repetition), transcript))
    history: list[ModelMessage] = []
    for question, answer in work.earlier_tests():
        history += [ModelRequest.user_text_prompt(question), ModelResponse([TextPart(answer)])]
    result = await executor.run(work.execution_prompt(repetition, fixture), message_history=history)
    return Trial(fixture, result.output, transcript + result.all_messages())


class Judged(Evaluator[int, Trial]):
    async def evaluate(self, ctx: EvaluatorContext[int, Trial]) -> EvaluationReason:
        prompt = work.judge_prompt(ctx.inputs, ctx.output.fixture, ctx.output.answer)
        verdict = json.loads(await ask(judge, prompt, ctx.output.messages))
        return EvaluationReason(verdict["passed"], verdict["notes"])


async def main() -> None:
    cases = [Case(name=str(number), inputs=number) for number in range(1, work.TRIALS + 1)]
    dataset = Dataset(name="bench", cases=cases, evaluators=[Judged()])
    async with client:
        report = await dataset.evaluate(trial, max_concurrency=work.CONCURRENCY, progress=False)
    if report.failures:
        raise SystemExit(report.failures[0].error_stacktrace)
    work.STORE.mkdir()
    (work.STORE / "report.json").write_bytes(EvaluationReportAdapter.dump_json(report))
    work.report(sum(case.assertions["Judged"].value for case in report.cases))


asyncio.run(main())
