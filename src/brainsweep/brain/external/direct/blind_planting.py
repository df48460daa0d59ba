"""Plants a fixture in an index from which no document can be fetched."""

import asyncio

from brainsweep.brain.external.planting import Planting
from brainsweep.errors import BrainError
from brainsweep.records.fixture import Document


class BlindPlanting(Planting):
    """Owns every id with the fixture's token. Only a search, if there is one, shows what is in."""

    async def adopt(self) -> list[str]:
        marked = filter(self._is_marked, self._fixture.documents)
        self._ours = dict.fromkeys(document.source_id for document in marked)
        return []

    async def read_back(self) -> None:
        """There is nothing to read it back with."""

    async def _is_ours(self, document: Document) -> bool | None:
        return None

    async def _remove(self, document: Document) -> bool:
        if write := self._ours[document.source_id]:
            await asyncio.gather(write, return_exceptions=True)
        if self._server.delete_mapping is None:
            return False
        try:
            reply = await self._server.delete(document.source_id)
            if reply.failed and not self._server.is_miss("delete", reply):
                return False
            return await self._leaves_the_index(document)
        except BrainError:
            return False
