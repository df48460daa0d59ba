"""The SQL that reads a table's files."""

import glob
from collections.abc import Sequence

import duckdb

from brainsweep.storage.files.layout import File, by_run, is_compact
from brainsweep.storage.tables import Table

# Not hive_partitioning, by which a folder such as model=x above the store would replace a column.
_RUN_ID = "regexp_extract(filename, 'run_id=([^/]*)/[^/]*$', 1) AS run_id"


def connect(**settings: str) -> duckdb.DuckDBPyConnection:
    """A database in memory that downloads nothing and prints nothing."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, **settings})
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def all_rows(table: Table, paths: Sequence[str], extra: str = "") -> str:
    """The SQL that reads every row of a table's files.

    Today's columns, whichever of them each file has, without opening a file to find out.
    """
    if not paths:
        nulls = (f'NULL::{shape.sql} AS "{name}"' for name, shape in table.columns.items())
        return f"SELECT NULL::VARCHAR AS run_id, {', '.join(nulls)} WHERE false"
    files = ", ".join(literal(glob.escape(path)) for path in paths)
    columns = ", ".join(
        f"'{name}': {{name: '{name}', type: '{shape.sql}', default_value: NULL}}"
        for name, shape in table.columns.items()
    )
    options = f"hive_partitioning = false, schema = MAP {{{columns}}}"
    return f"SELECT {_RUN_ID}, *{extra} FROM read_parquet([{files}], {options})"


def standing_rows(table: Table, paths: dict[File, str]) -> str:
    """The SQL that reads each key once. Only the runs that are not compact pay for that."""
    compact: list[str] = []
    loose: list[str] = []
    for files in by_run(list(paths)).values():
        (compact if is_compact(files) else loose).extend(paths[file] for file in files)
    parts = [all_rows(table, compact)] if compact or not loose else []
    if loose:
        parts.append(f"FROM ({all_rows(table, loose)}) QUALIFY {table.standing}")
    return " UNION ALL ".join(parts)
