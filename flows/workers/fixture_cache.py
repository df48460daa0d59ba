"""Gives every model the same fixture for a slot, and pays the generator once."""

import asyncio
import pickle
import sqlite3
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from brainsweep.tasks.generate import Generated


class FixtureCache:
    """Keeps each fixture that a worker made, for the models that have yet to reach it.

    A fast model may run far ahead of a slow one, so fixtures wait on disk, not in memory.
    """

    def __init__(self) -> None:
        # An empty name asks SQLite for a private file that goes when the connection does.
        self._waiting = sqlite3.connect("")
        self._waiting.execute("CREATE TABLE fixtures (slot INTEGER PRIMARY KEY, generated BLOB)")
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def get(self, slot: int, make: Callable[[], Awaitable[Generated]]) -> Generated:
        async with self._locks.setdefault(slot, asyncio.Lock()):
            query = "SELECT generated FROM fixtures WHERE slot = ?"
            row = self._waiting.execute(query, (slot,)).fetchone()
            generated: Generated = pickle.loads(row[0]) if row else await make()
            if not row:
                entry = (slot, pickle.dumps(generated))
                self._waiting.execute("INSERT INTO fixtures VALUES (?, ?)", entry)
            return generated

    def close(self) -> None:
        self._waiting.close()
