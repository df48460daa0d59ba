"""Takes out of the user's brain what a crashed worker had planted there."""

from collections.abc import Sequence

from brainsweep.brain.connect import open_brain
from brainsweep.config.schema import Config
from brainsweep.storage.store import Store

_LISTED = 10


async def clean_brain(config: Config, store: Store, run_id: str) -> list[str]:
    """Returns the source ids that stay."""
    if config.brain is None:
        return []
    async with open_brain(config.brain) as brain:
        return await brain.clean(one.fixture for one in store.fixtures(run_id) if one.fixture)


def describe_leftovers(source_ids: Sequence[str]) -> list[str]:
    if not source_ids:
        return []
    some = ", ".join(source_ids[:_LISTED]) + (", …" if len(source_ids) > _LISTED else "")
    return [f"{len(source_ids)} planted documents stay in the brain ({some}): see `brain clean`"]
