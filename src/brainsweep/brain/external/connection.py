"""Calls to someone's MCP server: bounded in time, and over a connection that mends itself."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import mcp.types as types
from mcp import ConnectionClosedError, MCPError, SessionNotFoundError

from brainsweep.brain.external.tool_reply import Reply, read_result
from brainsweep.brain.external.transport import LARGEST_REPLY, Link, Transport
from brainsweep.brain.mcp_session import McpSession
from brainsweep.config.brain import BrainConfig
from brainsweep.errors import BrainError
from brainsweep.redaction import redact

_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 5
_READ_ATTEMPTS = 3


class Connection:
    """Calls the server's tools, and connects again when the connection is lost."""

    def __init__(self, config: BrainConfig) -> None:
        self._config = config
        self._transport = Transport(config)
        self._session: McpSession[Link] | None = None
        self._down_since: float | None = None
        self._turn = asyncio.Lock()
        self._readers = 0
        self._no_readers = asyncio.Event()

    def error(self, cause: str) -> BrainError:
        return BrainError(redact(f"brain {self._transport.name}: {cause}"))

    async def link(self, *, patient: bool = False) -> Link:
        return (await self._connect(patient))[1]

    async def call(self, tool: str, arguments: dict[str, Any], *, write: bool = False) -> Reply:
        """Call a tool, within the time limit.

        A read is tried again. A write is not, since the first may have been carried out.
        """
        attempts = 1 if write else _READ_ATTEMPTS
        while True:
            attempts -= 1
            await self._connect()  # callers share one attempt, and do not queue for one each
            async with self._admitted(write):
                session, link = await self._connect()
                try:
                    reply = await asyncio.wait_for(
                        self._ask(link, tool, arguments, write), self._config.timeout
                    )
                except Exception as failure:  # the SDK lets any transport's errors through
                    if isinstance(failure, MCPError) and failure.code == types.INVALID_PARAMS:
                        return Reply(redact(str(failure)), failed=True, rejected=True)
                    error = self.error(f"{tool} failed: {self._transport.explain(failure)}")
                    if await self._is_lost(link, failure):
                        session.close()
                    if not attempts or isinstance(failure, TimeoutError):
                        raise error from None
                else:
                    if len(reply.text) > LARGEST_REPLY:
                        raise self.error(f"{tool} returned more than {LARGEST_REPLY >> 20} MB")
                    return reply
            await asyncio.sleep(_PAUSE_S * (_READ_ATTEMPTS - attempts))

    async def close(self) -> None:
        if self._session is not None:
            self._session.close()
            await self._ended(self._session)
        self._transport.close()

    async def _connect(self, patient: bool = True) -> tuple[McpSession[Link], Link]:
        """Wait out an outage for `reconnect_timeout`. Past that, each caller gets one attempt."""
        while True:
            session = self._session
            if session is not None and session.over:
                await self._ended(session)  # two copies of a server must not share its files
            if self._session is None or (self._session is session and self._session.over):
                self._session = McpSession(self._transport.connect)
            session = self._session
            try:
                link = await session.opened()
            except Exception as failure:
                self._down_since = self._down_since or time.monotonic()
                down_for = time.monotonic() - self._down_since
                if not patient or down_for >= self._config.reconnect_timeout:
                    cause = self._transport.explain(failure)
                    raise self.error(f"cannot connect: {cause}") from None
                await asyncio.sleep(min(_PAUSE_S + down_for / 4, _LONGEST_PAUSE_S))
            else:
                self._down_since = None
                return session, link

    async def _ended(self, session: McpSession[Link]) -> None:
        # The SDK gives a stdio server some seconds to exit before it is killed.
        await asyncio.wait([session.task], timeout=max(10, self._config.timeout))
        session.task.cancel()

    async def _is_lost(self, link: Link, failure: Exception) -> bool:
        """One failed call need not end the session, and with it the calls of other trials."""
        if isinstance(failure, SessionNotFoundError):
            return True
        if isinstance(failure, ConnectionClosedError) and self._config.command:
            return True
        try:
            await asyncio.wait_for(link.client.list_tools(), self._config.timeout)
        except Exception:
            return True
        return False

    @asynccontextmanager
    async def _admitted(self, write: bool) -> AsyncIterator[None]:
        """With serial writes, reads wait too: they might see a file half written."""
        if not self._config.writes_alone:
            yield
        elif write:
            async with self._turn:
                if self._readers:
                    await self._no_readers.wait()
                yield
        else:
            async with self._turn:
                self._readers += 1
                self._no_readers.clear()
            try:
                yield
            finally:
                self._readers -= 1
                if not self._readers:
                    self._no_readers.set()

    async def _ask(self, link: Link, tool: str, arguments: dict[str, Any], write: bool) -> Reply:
        search = self._config.search
        raw = tool in self._config.tools or bool(
            search and search.tool == tool and not search.result
        )
        result = await link.client.call_tool(tool, arguments)
        return await read_result(result, None if write else link.client, raw)
