"""Lists runs from the newest back, reading no more of a long history than is asked for."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from brainsweep.storage.files.layout import list_files
from brainsweep.storage.files.objects import DamagedError, Objects, past_damage
from brainsweep.storage.query.database import Database
from brainsweep.storage.tables import RUNS

_STARTED = re.compile(r"\d{8}-\d{6}(?=-)")
_FIRST_READ = 24


def newest_first(objects: Objects, damaged: dict[str, DamagedError]) -> Iterator[dict[str, Any]]:
    """The id, name, kind, parent and start of each run. One that cannot be read goes in `damaged`.

    An id begins with the second in which its run started. Any other id could be the newest.
    """

    second = {
        file.run_id: found[0] if (found := _STARTED.match(file.run_id)) else "~"
        for file in list_files(objects, RUNS)
    }
    unread = sorted(second, key=second.__getitem__)
    held: list[dict[str, Any]] = []
    size = _FIRST_READ
    while unread:
        oldest = second[unread[-size:][0]]
        batch = [run_id for run_id in unread if second[run_id] >= oldest]
        del unread[-len(batch) :]
        size *= 4
        held += past_damage(lambda run_ids: _read(objects, tuple(run_ids)), batch, damaged)
        held.sort(key=lambda run: (run["started_at"], run["run_id"]))
        while held and (
            not unread or f"{held[-1]['started_at']:%Y%m%d-%H%M%S}" > second[unread[-1]]
        ):
            yield dict(held.pop())


@lru_cache(maxsize=4)
def _read(objects: Objects, run_ids: tuple[str, ...]) -> list[dict[str, Any]]:
    """These columns never change, and one command asks for them several times."""
    with Database(objects, run_ids) as database:
        return database.rows(
            "SELECT run_id, name, kind, parent_run_id, started_at FROM stored.runs"
        )
