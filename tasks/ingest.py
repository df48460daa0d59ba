"""Keeps a fixture in the brain for as long as some trial is using it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from brainsweep.brain.base import Brain, Scope
from brainsweep.documents.formats import extract, write
from brainsweep.records.case import Case
from brainsweep.records.fixture import Document, Fixture, Noise


@dataclass
class _Planting:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    cleanup: AsyncExitStack = field(default_factory=AsyncExitStack)
    scope: Scope | None = None
    users: int = 0


class Ingester:
    """Plants a fixture for the first trial that needs it, and removes it after the last.

    Trials of one fixture share its documents, since a second copy would delete the first one's ids.
    """

    def __init__(self, brain: Brain) -> None:
        self._brain = brain
        self._live: WeakValueDictionary[str, _Planting] = WeakValueDictionary()

    @asynccontextmanager
    async def ingest(self, case: Case, fixture: Fixture, noise: Noise) -> AsyncIterator[Scope]:
        """Yield the brain as this fixture's executors see it."""
        planting = self._live.setdefault(fixture.token, _Planting())
        planting.users += 1
        try:
            async with planting.lock:
                if planting.scope is None:
                    planted = self._brain.plant(await _with_files(case, fixture), noise)
                    planting.scope = await planting.cleanup.enter_async_context(planted)
            yield planting.scope
        finally:
            planting.users -= 1
            if not planting.users:
                async with planting.lock:
                    planting.scope = None
                    await planting.cleanup.aclose()


async def _with_files(case: Case, fixture: Fixture) -> Fixture:
    """Attach the user's files, and put invented content through a real file where asked."""
    specs = case.fixture.documents if case.fixture else ()
    files = {spec.content: spec.data for spec in specs if spec.data is not None}
    if not files and all(document.format == "text" for document in fixture.documents):
        return fixture

    def filed(document: Document) -> Document:
        if document.content in files:
            return replace(document, data=files[document.content])
        if document.format == "text":
            return document
        data = write(document.title, document.content, document.format)
        return replace(document, data=data, content=extract(data, f"fixture.{document.format}"))

    documents = await asyncio.to_thread(lambda: tuple(map(filed, fixture.documents)))
    return replace(fixture, documents=documents)
