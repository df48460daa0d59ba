"""Keeps one worker's models level, so that a budget which runs out is shared fairly among them."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

# A model with no shard here is waited for this long: its next one may be on the way.
_GRACE_S = 3.0
_POLL_S = 0.1


class Lockstep:
    """No model starts a slot before the others have started the one before it."""

    def __init__(self, models: Iterable[str]) -> None:
        self._next = dict.fromkeys(models, 0)  # the slot that each model is to start next
        self._shards: Counter[str] = Counter()
        self._idle_since: dict[str, float] = {}
        self._moved = asyncio.Event()

    @contextmanager
    def shard_of(self, model: str) -> Iterator[None]:
        """Wrap the time in which a model has slots to start."""
        for each in self._next:
            self._idle_since.setdefault(each, time.monotonic())
        self._shards[model] += 1
        try:
            yield
        finally:
            self._shards[model] -= 1
            self._idle_since[model] = time.monotonic()

    def reach(self, model: str, slot: int) -> None:
        """Record that the model has started every slot before this one."""
        if self._next.get(model) != slot:
            self._next[model] = slot
            self._moved.set()
            self._moved = asyncio.Event()

    async def turn(self, model: str, slot: int) -> None:
        """Wait until no other model is behind this slot."""
        self.reach(model, slot)
        while self._hindmost() < slot:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._moved.wait(), _POLL_S)

    def _hindmost(self) -> float:
        lately = time.monotonic() - _GRACE_S
        busy = (one for one in self._next if self._shards[one] or self._idle_since[one] > lately)
        return min((self._next[one] for one in busy), default=math.inf)
