"""An agent built with the OpenAI Agents SDK, which reaches the knowledge base over MCP."""

import os

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI

MODEL = OpenAIChatCompletionsModel(os.environ["AGENT_MODEL"], AsyncOpenAI())


async def answer(request):
    async with MCPServerStreamableHttp({"url": request.brain_url}) as brain:
        agent = Agent(
            name="librarian",
            instructions="Answer from the knowledge base only, and name your sources.",
            model=MODEL,
            mcp_servers=[brain],
        )
        # request.question, in place of the prompt, would get an answer in prose.
        run = await Runner.run(agent, request.prompt, run_config=RunConfig(tracing_disabled=True))
    usage = run.context_wrapper.usage
    return {
        "answer": run.final_output,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
    }
