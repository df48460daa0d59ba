"""Starts or dials someone's MCP server, and explains why that failed."""

import asyncio
import logging
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Tool

from brainsweep.config.brain import BrainConfig
from brainsweep.config.network import proxy_for
from brainsweep.errors import InputError
from brainsweep.redaction import expand

LARGEST_REPLY = 64 * 1024 * 1024
_MOST_TOOL_PAGES = 100
_PROBE_S = 10
_STDERR_BYTES = 600

# The SDK logs a traceback for faults that are reported here in one line.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("mcp").propagate = False
# At INFO it logs each URL, whose query may hold a key.
logging.getLogger("httpx2").setLevel(logging.WARNING)


@dataclass(frozen=True, slots=True)
class Link:
    """An open connection to the server."""

    client: Client
    tools: dict[str, Tool]


class Transport:
    """Opens connections to the server, by its command or its URL."""

    def __init__(self, config: BrainConfig) -> None:
        self._timeout = config.timeout
        self._url = expand(config.url) if config.url else ""
        self._headers = {name: expand(value).strip() for name, value in config.headers.items()}
        self._stdio: StdioServerParameters | None = None
        self._hint = ""
        self._stderr: TextIO | None = None
        if config.command:
            program, *arguments = map(expand, config.command)
            env = {name: expand(value) for name, value in config.env.items()}
            cwd = expand(config.cwd) if config.cwd else None
            self._stdio = StdioServerParameters(command=program, args=arguments, env=env, cwd=cwd)
            self.name = config.command[0]
        else:
            self.name = _without_secrets(config.url) if config.url else "index"
        for name, value in self._headers.items():
            if not all(text.isascii() and text.isprintable() for text in (name, value)):
                raise InputError(f"brain.headers: {name!r} must be one line of ASCII")

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Link]:
        async with AsyncExitStack() as stack:
            if self._stdio is not None:
                self.close()
                self._stderr = cast(TextIO, tempfile.TemporaryFile("a+"))  # noqa: SIM115
                streams = stdio_client(self._stdio, errlog=self._stderr)
            else:
                streams = streamable_http_client(
                    self._url,
                    http_client=await stack.enter_async_context(self._http()),
                    max_sse_event_size=LARGEST_REPLY,
                    keep_open_on_network_error=True,
                )
            client = Client(streams, cache=None, validate_tool_results=False)
            # Some older servers say nothing to the probe for a newer revision, and the SDK waits
            # that out before it tries their handshake.
            async with asyncio.timeout(self._timeout + min(self._timeout, _PROBE_S)):
                await stack.enter_async_context(client)
                tools = await _list_tools(client)
            yield Link(client, tools)

    def explain(self, failure: BaseException) -> str:
        while isinstance(failure, BaseExceptionGroup):
            failure = failure.exceptions[0]
        if isinstance(failure, TimeoutError):
            cause = f"no answer in {self._timeout:g} s (brain.timeout)"
        else:
            cause = str(failure) or type(failure).__name__
        hint = self._hint or self._last_words()
        return f"{cause}; {hint}" if hint else cause

    def close(self) -> None:
        if self._stderr is not None:
            self._stderr.close()
            self._stderr = None

    def _http(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(self._url)),
            headers=self._headers,
            timeout=httpx2.Timeout(self._timeout, read=None),
            event_hooks={"response": [self._note_status]},
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK words every HTTP status alike."""
        if response.request.method != "POST":
            return
        status = response.status_code
        advice = {401: "brain.headers", 403: "brain.headers", 404: "brain.url", 405: "brain.url"}
        self._hint = f"HTTP {status}" if status >= 400 else ""
        if status in advice:
            self._hint += f": check {advice[status]}"

    def _last_words(self) -> str:
        if self._stderr is None:
            return ""
        with open(self._stderr.fileno(), "rb", closefd=False) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _STDERR_BYTES))
            words = file.read().decode(errors="replace").split()
            if file.tell() > _STDERR_BYTES:
                del words[:1]  # half a secret would not be recognised as one
        return f"its standard error ends: {' '.join(words)}" if words else ""


async def _list_tools(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(_MOST_TOOL_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools.update((tool.name, _without_nulls(tool)) for tool in page.tools)
        if not (cursor := page.next_cursor):
            break
    return tools


def _without_nulls(tool: Tool) -> Tool:
    """Some servers write null for an empty `required` or `properties`, which no schema allows."""
    schema = {key: value for key, value in tool.input_schema.items() if value is not None}
    return tool.model_copy(update={"input_schema": schema})


def _without_secrets(url: str) -> str:
    scheme, separator, rest = url.partition("?")[0].rpartition("://")
    return scheme + separator + rest.rpartition("@")[2]
