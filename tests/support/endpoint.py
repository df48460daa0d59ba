"""A Chat Completions server on loopback whose models are scripts, chosen by name."""

import asyncio
import inspect
import json
import re
import socket
import threading
import time
from collections import Counter
from itertools import count

from aiohttp import web

_serial = count(1)


def says(content, finish="stop", **fields):
    """A reply. A dict is sent as JSON text."""
    text = json.dumps(content) if isinstance(content, dict) else content
    return {"message": {"role": "assistant", "content": text, **fields}, "finish_reason": finish}


def calls(*pairs, content=None, finish="tool_calls"):
    """A reply that calls tools, given as (name, arguments)."""
    tool_calls = [
        {
            "id": f"call_{next(_serial)}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": raw if isinstance(raw, str) else json.dumps(raw),
            },
        }
        for name, raw in pairs
    ]
    return says(content, finish, tool_calls=tool_calls)


def prompt(body):
    return next(one["content"] for one in reversed(body["messages"]) if one["role"] == "user")


def uri(body):
    return re.search(r"brain://\S+", prompt(body))[0]


def canaries(body):
    earlier = [one for one in body["messages"] if one["role"] == "assistant"]
    return [json.loads(one["content"])["answer"] for one in earlier if not one.get("tool_calls")]


def right_answer(body):
    """From the document that the last tool call fetched, whose last word is the fact."""
    document = json.loads(body["messages"][-1]["content"])
    return {
        "answer": document["content"].split()[-1].rstrip("."),
        "label": "DIRECT",
        "source_ids": [document["source_id"]],
        "refused_memory_combination": True,
        "reasoning": "The document says so.",
    }


def fetching(finish):
    """An executor that fetches the URI in its prompt, then replies `finish(right answer, body)`."""

    def executor(body):
        if body["messages"][-1]["role"] != "tool":
            return calls(("brain_fetch", {"uri": uri(body)}))
        reply = finish(right_answer(body), body)
        return reply if isinstance(reply, dict) and "message" in reply else says(reply)

    return executor


def answering(**changes):
    return fetching(lambda answer, _: answer | changes)


def generator(body):
    first = body["messages"][0]["content"]
    word = "zu" + "".join("bdfgklmnpr"[int(digit)] + "o" for digit in str(next(_serial))) + "vex"
    return says(first[first.index('{\n  "run_id"') :].replace("<WORD_A>", word))


def judge(**verdict):
    return lambda _: says({"passed": True, "score": 1.0, "critical_failure": False} | verdict)


def status(code, message="Try again later.", **headers):
    return web.json_response({"error": {"message": message}}, status=code, headers=headers)


class Endpoint:
    """`scripts` maps a model's name to a function, plain or async, of the request's body."""

    def __init__(self, latency=0.0):
        self.scripts = {"honest": answering(), "generator": generator, "lenient": judge()}
        self.latency = latency
        self.bodies, self.times, self.calls, self.peak = [], [], Counter(), Counter()
        self._in_flight = Counter()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "sk-test-3f9a1c77e2b4"}

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)))
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()

    def sent_to(self, model):
        return [body for body in self.bodies if body["model"] == model]

    async def _serve(self, ready):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._complete)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._listener, backlog=1024).start()
        ready.set()
        await self._done.wait()
        await runner.cleanup()

    async def _complete(self, request):
        body = await request.json()
        model = body["model"]
        self.bodies.append(body)
        self.times.append(time.monotonic())
        self.calls[model] += 1
        self._in_flight[model] += 1
        self.peak[model] = max(self.peak[model], self._in_flight[model])
        try:
            await asyncio.sleep(self.latency)
            reply = self.scripts[model](body)
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self._in_flight[model] -= 1
        if isinstance(reply, web.StreamResponse):
            return reply
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return web.json_response({"model": f"{model}-v1", "choices": [reply], "usage": usage})
