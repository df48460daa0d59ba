"""A scripted model provider in the test's own event loop, and a cluster without Ray."""

import asyncio
import inspect
import json
import pickle
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cache

from aiohttp import web
from pydantic import TypeAdapter

from brainsweep.config.schema import Config
from brainsweep.models.limits.allocator import Allocator
from brainsweep.models.model_set import ModelSet
from brainsweep.records.chat import Message, Tool

HELLO = (Message("user", "Hello"),)
LOOKUP = Tool(
    "lookup",
    "Reads a note.",
    {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
)
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def completion(content="Hi", finish="stop", usage=USAGE, **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": content, **message},
    }
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted-1",
        "choices": [choice],
        "usage": usage,
    }


def error(status, message="No.", headers=None, **fields):
    body = {"error": {"message": message, **fields}}
    return web.json_response(body, status=status, headers=headers)


@dataclass
class Seen:
    number: int  # counts from 0
    at: float
    request: web.Request
    body: dict


@dataclass
class Provider:
    url: str = ""
    seen: list[Seen] = field(default_factory=list)
    in_flight: int = 0
    peak: int = 0

    def config(self, model="openai/scripted", run=None, **settings):
        """A run of one executor, named m, that lives here."""
        entry = {"model": model, "base_url": self.url, **settings}
        return Config(**{"model": ("m",), "models": {"m": entry}, **(run or {})})

    async def ask(self, messages=HELLO, tools=(), **settings):
        async with executor(self.config(**settings)) as model:
            return await model.complete(messages, tools)


@asynccontextmanager
async def provider(answer):
    """`answer(seen)` gives a response or its JSON, and may be async."""
    state = Provider()

    async def handle(request):
        seen = Seen(len(state.seen), time.monotonic(), request, {})
        state.seen.append(seen)
        state.in_flight += 1
        state.peak = max(state.peak, state.in_flight)
        try:
            seen.body = json.loads(await request.read())
            reply = answer(seen)
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            state.in_flight -= 1
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    state.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield state
    finally:
        await runner.cleanup()


def in_turn(*replies):
    """Gives these replies, the last of them for ever. A response must come as a function."""

    def answer(seen):
        reply = replies[min(seen.number, len(replies) - 1)]
        return reply() if callable(reply) else reply

    return answer


def after(seconds, reply=None):
    async def answer(_):
        await asyncio.sleep(seconds)
        return reply or completion()

    return answer


def once_together(calls, reply=None):
    """Holds its replies until so many calls wait at once, however slowly they come.

    The first is not held, since few calls are sent to a model that has never answered.
    """
    waiting, full = [], asyncio.Event()

    async def answer(seen):
        if seen.number:
            waiting.append(seen)
            if len(waiting) >= calls:
                full.set()
            await full.wait()
        # A call beyond the limit needs a moment in which to show.
        return await after(0.01, reply)(seen)

    return answer


@asynccontextmanager
async def executor(config):
    async with ModelSet(config) as models:
        yield models.get(config.model[0], "executor")


@asynccontextmanager
async def cluster(config, workers, round_s=0.01):
    """Leased model sets, and a driver that exchanges with them."""
    allocator = Allocator(config, workers)
    sets = [ModelSet(config, leased=True) for _ in range(workers)]

    def exchange(reports):
        leases = pickle.loads(pickle.dumps(allocator.allocate(reports)))
        reports = {worker: models.exchange(leases[worker]) for worker, models in enumerate(sets)}
        return pickle.loads(pickle.dumps(reports))

    async def drive(reports):
        while True:
            await asyncio.sleep(round_s)
            reports = exchange(reports)

    async with AsyncExitStack() as stack:
        for models in sets:
            await stack.enter_async_context(models)
        stack.callback(asyncio.create_task(drive(exchange({}))).cancel)
        yield sets


async def many(model, calls):
    """Replies and errors alike."""
    work = (model.complete(HELLO) for _ in range(calls))
    return await asyncio.gather(*work, return_exceptions=True)


async def round_trip(server, **settings):
    """Two turns, between which every tool call is answered."""
    messages = [Message("system", "Be brief."), *HELLO]
    async with executor(server.config(**settings)) as model:
        first = await model.complete(messages, [LOOKUP])
        results = [
            Message("tool", "48213", tool_call_id=call.id, tool_name=call.name)
            for call in first.message.tool_calls
        ]
        return first, await model.complete([*messages, first.message, *results], [LOOKUP])


def assert_fits(request, sdk_type):
    """Validation drops the keys that a type lacks, so nothing may differ after it."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        # The SDKs declare lists as Iterable, which pydantic checks only as it is read.
        return [plain(item) for item in value] if isinstance(value, list | Iterator) else value

    assert plain(_adapter(sdk_type).validate_python(request)) == request


_adapter = cache(TypeAdapter)
