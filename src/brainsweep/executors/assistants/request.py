"""What an assistant is given: the object for a Python function, and the placeholders' values."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from functools import cached_property
from hashlib import sha256
from typing import Any

from brainsweep.brain import tools
from brainsweep.calls.record import Record
from brainsweep.executors.assistants.traced_brain import TracedBrain
from brainsweep.executors.executor import Question


class Request:
    """One question to an assistant. Each placeholder is the attribute of the same name."""

    def __init__(self, asked: Question, brain: TracedBrain, serve: Callable[[], str]) -> None:
        self.question = asked.text
        self.session_id = asked.session_id
        # What the assistant has taken decides what the checks can see.
        self.took_brain = self.took_history = self.took_prompt = False
        self._asked, self._brain, self._serve = asked, brain, serve
        self._loop = asyncio.get_running_loop()

    @property
    def prompt(self) -> str:
        """The case's instructions, after the planted session if there is one."""
        self.took_history = self.took_prompt = True
        planted = (one.content for one in self._asked.history if one.planted)
        return "\n\n".join((*planted, self._asked.prompt))

    @property
    def messages(self) -> list[Record]:
        """The conversation so far and then the question, each with a `role` and a `content`."""
        self.took_history = True
        said = [one for one in self._asked.history if one.role != "tool" and not one.tool_calls]
        turns = [Record(role=one.role, content=one.content) for one in said]
        return [*turns, Record(role="user", content=self.question)]

    @cached_property
    def documents(self) -> list[Record]:
        """The fixture and its noise, in an order that gives nothing away."""
        salt = self.question.encode(errors="replace")
        mixed = sorted(
            (*self._asked.documents, *self._asked.noise),
            key=lambda one: sha256(salt + one.source_id.encode(errors="replace")).digest(),
        )
        return [Record(source_id=d.source_id, title=d.title, content=d.content) for d in mixed]

    @cached_property
    def brain_url(self) -> str:
        """An MCP endpoint for this conversation alone."""
        self.took_brain = True
        if asyncio._get_running_loop() is self._loop:
            return self._serve()

        async def serve() -> str:
            return self._serve()

        return asyncio.run_coroutine_threadsafe(serve(), self._loop).result()

    def search(self, query: str, limit: int | None = None) -> Any:
        """The best passages, each with `source_id`, `title` and `content`. Await it if async."""
        return self._run(self._search(query, limit))

    def fetch(self, source_id: str) -> Any:
        """The whole document, or None if there is none. Await it in an async function."""
        return self._run(self._fetch(source_id))

    def _run(self, work: Coroutine[Any, Any, Any]) -> Any:
        self.took_brain = True
        running = asyncio.run_coroutine_threadsafe(work, self._loop)
        return asyncio.wrap_future(running) if asyncio._get_running_loop() else running.result()

    async def _search(self, query: str, limit: int | None) -> list[Record]:
        arguments = {"query": query} | ({"limit": limit} if limit else {})
        return [Record(hit) for hit in (await self._call(tools.SEARCH.name, arguments))["hits"]]

    async def _fetch(self, source_id: str) -> Record | None:
        is_uri = source_id.startswith(tools.URI_PREFIX)
        uri, pages = source_id if is_uri else tools.uri_of(source_id), []
        while uri:
            pages.append(await self._call(tools.FETCH.name, {"uri": uri}))
            if "content" not in pages[-1]:
                return None
            uri = pages[-1].get("next_uri", "")
        content = "".join(page["content"] for page in pages)
        return Record(source_id=pages[0]["source_id"], title=pages[0]["title"], content=content)

    async def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        result = await self._brain.call(name, arguments)
        if result.is_error:
            raise ValueError(result.text)
        return json.loads(result.text)
