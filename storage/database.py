"""DuckDB over a store. A table is listed, fetched and bound when a query first needs it."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import duckdb

from brainsweep.errors import InputError
from brainsweep.storage import scan
from brainsweep.storage.layout import ALL_SLOTS, list_files
from brainsweep.storage.objects import Objects, relisting
from brainsweep.storage.session import is_alive, this_machine
from brainsweep.storage.tables import TABLES, Table

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
_SQL = Path(__file__).parent / "sql"


@cache
def views() -> dict[str, str]:
    """The query of each view. Those named internal.* are steps that several others share."""
    return {path.stem: path.read_text() for path in _SQL.glob("*.sql") if path.stem != "macros"}


def _named(sql: str) -> list[str]:
    """The views and tables that the text may refer to."""
    words = set(re.findall(r"(?:stored\.|internal\.)?\w+", sql.lower().replace('"', "")))
    return [name for name in (*views(), *(f"stored.{name}" for name in TABLES)) if name in words]


class Database:
    """A context manager, for one thread. It sees each table as it was when first used."""

    def __init__(
        self, objects: Objects, run_ids: Sequence[str] | None = None, slots: range = ALL_SLOTS
    ) -> None:
        self._objects = objects
        self._run_ids = run_ids
        self._slots = slots
        self._bound: set[str] = set()
        self._files: dict[str, tuple[Table, str]] = {}  # by local path
        self._connection = scan.connect(temp_directory="")
        self._connection.execute(
            "SET TimeZone = 'UTC'; SET parquet_metadata_cache = true;"
            "CREATE SCHEMA stored; CREATE SCHEMA internal;" + (_SQL / "macros.sql").read_text()
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def rows(self, sql: str, params: Sequence[Any] = ()) -> list[dict[str, Any]]:
        def fetch(result: duckdb.DuckDBPyConnection) -> list[dict[str, Any]]:
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

        return self._run(sql, params, fetch)

    def arrow(self, sql: str, params: Sequence[Any] = ()) -> "pa.Table":
        return self._run(sql, params, lambda result: result.to_arrow_table())

    def _run(
        self, sql: str, params: Sequence[Any], fetch: Callable[[duckdb.DuckDBPyConnection], T]
    ) -> T:
        def attempt() -> T:
            try:
                for name in _named(sql):
                    self._bind(name)
                return fetch(self._connection.execute(sql, params))
            except duckdb.Error as error:
                raise InputError(str(error)) from error

        return relisting(attempt)

    def _bind(self, name: str) -> None:
        if name in self._bound:
            return
        if name in views():
            query = views()[name]
            for source in re.findall(r"(?:FROM|JOIN) ([a-z_.]+)", query):
                if source in views() or source.startswith("stored."):
                    self._bind(source)
        else:
            query = self._scan(TABLES[name.removeprefix("stored.")])
        self._connection.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
        self._bound.add(name)
        if name == "stored.sessions":
            self._find_dead_drivers()

    def _scan(self, table: Table) -> str:
        files = list_files(self._objects, table, self._run_ids)
        files = [file for file in files if file.overlaps(self._slots)]
        paths = self._objects.fetch([file.key for file in files])
        return scan.standing_rows(table, dict(zip(files, paths, strict=True)))

    def _find_dead_drivers(self) -> None:
        running = self._connection.execute(
            "SELECT session_id, pid FROM stored.sessions WHERE state = 'running' AND machine = ?",
            [this_machine()],
        ).fetchall()
        dead = [session_id for session_id, pid in running if not is_alive(pid)]
        self._connection.execute("SET VARIABLE dead_sessions = ?::VARCHAR[]", [dead])
