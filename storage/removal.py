"""Takes a run out of history, or out of the store."""

import shutil
import uuid
from datetime import UTC, datetime
from pathlib import Path

from brainsweep.storage.files.layout import new_stem
from brainsweep.storage.store import Store
from brainsweep.storage.tables import EXCLUSIONS, RUNS, TABLES, ExclusionRow


def set_excluded(store: Store, run_id: str, excluded: bool) -> None:
    """Keep a run out of baselines and history lines, or let it back in."""
    from brainsweep.storage.files.parquet import write_rows

    row = EXCLUSIONS.shape.encode(ExclusionRow(uuid.uuid4().hex, datetime.now(UTC), excluded))
    write_rows(store.objects, new_stem(EXCLUSIONS, run_id, 1), EXCLUSIONS, [[row]])


def delete_run(store: Store, run_id: str) -> None:
    """Remove every file of one run, and this machine's copies of them.

    It is excluded first and its row in `runs` goes last, so that a deletion which is killed half
    way misleads no gate, and can be repeated.
    """
    objects = store.objects
    set_excluded(store, run_id, True)
    tables = sorted(TABLES.values(), key=lambda table: (table is RUNS, table is EXCLUSIONS))
    for folder in (f"logs/{run_id}", *(f"{table.name}/run_id={run_id}" for table in tables)):
        objects.delete(objects.keys(folder))
        shutil.rmtree(Path(objects.local.location, folder), ignore_errors=True)
