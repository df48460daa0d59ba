"""The names of a store's files: TABLE/run_id=RUN/LEVEL-SLOTS-RANDOM.parquet, and format.json.

A worker writes level 0. A file of a higher level holds each key once, and sorts after the files
that it replaces, so that a listing which misses them finds it.
"""

import json
import re
import uuid
from collections.abc import Sequence
from typing import NamedTuple

from brainsweep.errors import InputError, StoreError
from brainsweep.storage.objects import Objects
from brainsweep.storage.tables import Table

FORMAT = 1
_MARKER = "format.json"
_RUN_ID = re.compile(r"[\w-]{1,200}", re.ASCII)
_NAME = re.compile(r"(\d+)-(?:(\d+)to(\d+)|all)-\w+\.parquet")
ALL_SLOTS = range(2**62)


class File(NamedTuple):
    key: str
    run_id: str
    level: int
    slots: range  # every row's slot is in it

    def overlaps(self, slots: range) -> bool:
        return self.slots.start < slots.stop and slots.start < self.slots.stop


def new_key(table: Table, run_id: str, level: int, slots: range = ALL_SLOTS) -> str:
    if not _RUN_ID.fullmatch(run_id):
        raise InputError(f"a run's id is made of letters, digits, - and _, unlike {run_id!r}")
    span = "all" if slots == ALL_SLOTS else f"{slots[0]}to{slots[-1]}"
    return f"{table.name}/run_id={run_id}/{level:08}-{span}-{uuid.uuid4().hex[:16]}.parquet"


def list_files(objects: Objects, table: Table, run_ids: Sequence[str] | None = None) -> list[File]:
    """A table's files: of all runs, or of those given."""
    if run_ids is not None and len(run_ids) <= 12:
        folders = [
            f"{table.name}/run_id={each}" for each in set(run_ids) if _RUN_ID.fullmatch(each)
        ]
    else:
        folders = [table.name]
    wanted = None if run_ids is None else set(run_ids)
    files = (_parse(key) for folder in sorted(folders) for key in objects.keys(folder))
    return [file for file in files if file and (wanted is None or file.run_id in wanted)]


def _parse(key: str) -> File | None:
    *folders, name = key.split("/")
    if len(folders) != 2 or not folders[1].startswith("run_id="):
        return None
    if not name.endswith(".parquet") or name.startswith("."):
        return None
    # A file under another name, such as a copy, is read too, with nothing assumed of it.
    level, first, last = found.groups() if (found := _NAME.fullmatch(name)) else (0, None, None)
    slots = range(int(first), int(last) + 1) if first and last else ALL_SLOTS
    return File(key, folders[1].removeprefix("run_id="), int(level), slots)


def by_run(files: Sequence[File]) -> dict[str, list[File]]:
    runs: dict[str, list[File]] = {}
    for file in files:
        runs.setdefault(file.run_id, []).append(file)
    return runs


def is_compact(files: Sequence[File]) -> bool:
    """Whether one run's files of a table are known to hold each key once."""
    return len(files) == 1 and files[0].level > 0


def check_format(objects: Objects) -> bool:
    """Refuse a format that this release cannot read. False if the store states none yet."""
    marker = objects.read(_MARKER)
    if marker is None:
        return False
    try:
        version = int(json.loads(marker)["brainsweep_format"])
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(f"{objects.location}/{_MARKER} is damaged, or is not ours") from error
    if version > FORMAT:
        raise InputError(
            f"this store has format {version}, and this release reads up to {FORMAT}: "
            "upgrade brainsweep",
            objects.location,
        )
    return True


def state_format(objects: Objects) -> None:
    if not check_format(objects):
        with objects.creating(_MARKER) as path:
            path.write_text(json.dumps({"brainsweep_format": FORMAT}) + "\n")
