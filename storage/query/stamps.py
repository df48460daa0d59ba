"""Tells whether a run's stored totals still stand for its trials.

The name of a file of totals carries a stamp: a hash of the names of the files that it was added up
from, and of the SQL that did it. Files never change, so a listing alone shows if it is current.
"""

import hashlib
from collections.abc import Sequence

from brainsweep.storage.files.layout import File, by_run, list_files
from brainsweep.storage.files.objects import Objects
from brainsweep.storage.tables import REVIEWS, TOTALS, TRIALS


def stamps(objects: Objects, run_ids: Sequence[str] | None, sql: str) -> dict[str, str]:
    """The stamp that current totals would have, for each of the runs that has trials."""
    reviews = by_run(list_files(objects, REVIEWS, run_ids))
    return {
        run_id: _hash(sql, [*files, *reviews.get(run_id, ())])
        for run_id, files in by_run(list_files(objects, TRIALS, run_ids)).items()
    }


def current_totals(
    objects: Objects, run_ids: Sequence[str] | None, sql: str
) -> tuple[list[File], list[str]]:
    """A file of totals for each run that has a current one, and the ids of the other runs."""
    stored = list_files(objects, TOTALS, run_ids)
    wanted = stamps(objects, run_ids, sql) if stored else {}
    current = {one.run_id: one for one in stored if f"-{wanted.get(one.run_id)}-" in one.key}
    return list(current.values()), [run_id for run_id in wanted if run_id not in current]


def _hash(sql: str, files: Sequence[File]) -> str:
    return hashlib.sha256(ascii([sql, *(file.key for file in files)]).encode()).hexdigest()[:16]
