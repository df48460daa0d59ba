"""Runs a query that came through a web page: one SELECT, on the store alone, within bounds."""

import glob

import duckdb

from brainsweep.errors import InputError
from brainsweep.storage.query import parse_tree
from brainsweep.storage.query.database import Database, Result, runs_needed
from brainsweep.storage.store import Store
from brainsweep.storage.tables import TABLES

_MEMORY = "1GB"


def query_safely(store: Store, sql: str, *, max_rows: int, timeout_s: float) -> Result:
    """Run a query from a web page, within bounds.

    Raises InputError if the query is wrong, not allowed, too slow or too large.
    """
    with _Sandbox(store, sql, timeout_s) as database:
        try:
            return database.head(sql, max_rows)
        except InputError as error:
            if isinstance(error.__cause__, duckdb.InterruptException):
                raise InputError(
                    f"the query was stopped after {timeout_s:g} s; `brainsweep sql` has no limit"
                ) from error
            raise


class _Sandbox(Database):
    def __init__(self, store: Store, sql: str, timeout_s: float) -> None:
        super().__init__(store.objects, runs_needed(sql))
        self._loan.reusable = False
        folders = [f"{store.objects.local.location}/{name}/" for name in TABLES]
        patterns = [glob.escape(folder) for folder in folders]
        self._connection.execute("SET allowed_directories = ?", [folders + patterns])
        self._connection.execute(
            f"SET memory_limit = '{_MEMORY}'; SET temp_directory = '';"
            f"SET max_execution_time = {max(1, round(timeout_s * 1000))};"
            "SET autoload_known_extensions = false; SET enable_external_access = false;"
            "SET lock_configuration = true"
        )

    def _needed(self, sql: str) -> set[str]:
        tree = parse_tree.parse(self._connection, sql)
        if tree is None:
            raise InputError("only one plain SELECT can be run here; `brainsweep sql` runs any SQL")
        if refused := parse_tree.risky_functions(tree):
            raise InputError(f"{min(refused)}() is not allowed here; `brainsweep sql` allows it")
        return super()._needed(sql)
