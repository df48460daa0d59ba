"""A run's cases and its trials, filtered."""

from collections.abc import Sequence
from itertools import groupby

from brainsweep.records.results import PROVEN_KINDS
from brainsweep.storage.query.database import Database
from brainsweep.viewer.pages.page import Page, Query, Row, Window, chosen, conditions, current_run

_ROWS_A_PAGE = 100
_LONGEST_MENU = 500

_FLAGS = """list_filter([
    if(critical_failure, 'critical', NULL),
    if(judge_passed AND NOT checks_passed, 'lenient', NULL),
    if(checks_passed AND NOT judge_passed, 'strict', NULL)
], lambda flag: flag IS NOT NULL)"""
_CASE_FILTERS = {"model": "model = ?", "category": "category = ?"}
_TRIAL_FILTERS = _CASE_FILTERS | {
    "case": "case_id = ?",
    "status": "status = ?",
    "kind": "failure_kind = ?",
    "only": f"list_contains({_FLAGS}, ?)",
}
_GRAVITY = f"""CASE
    WHEN failure_kind IN {PROVEN_KINDS} THEN 0
    WHEN critical_failure THEN 1
    WHEN status = 'failed' THEN 2
    WHEN status = 'error' THEN 3
    ELSE 4 END"""
_TRIAL_COLUMNS = f"""trial_id, slot, case_id, category, model, repetition, status,
    critical_failure, failure_kind, {_FLAGS} AS flags, {_GRAVITY} AS gravity,
    left(coalesce(error, failure_reason, answer), 201) AS summary"""
_RATES = "pass_rates JOIN (SELECT case_id, description FROM cases) USING (case_id)"
_WORST_FIRST = "critical_failures > 0 DESC, pass_rate NULLS FIRST, case_id, model"


def cases_page(database: Database, query: Query, size: int = _ROWS_A_PAGE) -> Page:
    filters, window = chosen(query, *_CASE_FILTERS), Window.asked(query, size)
    where, params = conditions(filters, _CASE_FILTERS)
    rows = database.rows(
        f"SELECT *, count(*) OVER () AS total FROM {_RATES} "
        f"WHERE {where} ORDER BY {_WORST_FIRST} {window.sql}",
        params,
    )
    total = rows[0]["total"] if rows else 0
    return _listing(database, "Cases", rows=rows, total=total, filters=filters, window=window)


def trials_page(database: Database, query: Query) -> Page:
    filters, window = chosen(query, *_TRIAL_FILTERS), Window.asked(query, _ROWS_A_PAGE)
    where, params = conditions(filters, _TRIAL_FILTERS)
    rows = database.rows(
        f"SELECT {_TRIAL_COLUMNS} FROM trials WHERE {where} "
        f"ORDER BY gravity, slot, model {window.sql}",
        params,
    )
    (counted,) = database.rows(f"SELECT count(*) AS total FROM trials WHERE {where}", params)
    return _trials(
        database,
        [filters["case"]] if "case" in filters else [],
        rows=rows,
        total=counted["total"],
        filters=filters,
        window=window,
    )


def sampled_trials_page(database: Database, size: int, case_ids: Sequence[str]) -> Page:
    """At most `size` trials. Their `pick` says in which order they deserve a transcript.

    Each outcome of each case and model gives one example before any gives a second, so that a
    thousand like failures cannot crowd out a rare one. Ten passes of each model stand in that
    line too, and the other passes after all that went wrong.
    """
    rows = database.rows(
        f"""
        WITH turns AS (
            SELECT {_TRIAL_COLUMNS}, row_number() OVER (
                PARTITION BY case_id, model, status, failure_kind, flags ORDER BY slot) AS turn
            FROM trials
        ), shared AS (
            SELECT *, row_number() OVER (
                PARTITION BY model, status, failure_kind, flags ORDER BY turn, slot) AS place
            FROM turns
        )
        SELECT *, count(*) OVER () AS total,
            row_number() OVER (
                ORDER BY status = 'passed' AND place > 10, turn, place, gravity, slot, model
            ) AS pick
        FROM shared QUALIFY pick <= ? ORDER BY gravity, slot, model""",
        [size],
    )
    total = rows[0]["total"] if rows else 0
    return _trials(database, case_ids, rows=rows, total=total, filters={}, window=Window(size))


def _trials(database: Database, case_ids: Sequence[str], **values: object) -> Page:
    kinds = database.rows(
        "SELECT DISTINCT failure_kind FROM trials WHERE status = 'failed' ORDER BY 1"
    )
    menu = database.rows("SELECT case_id FROM cases ORDER BY 1 LIMIT ?", [_LONGEST_MENU + 1])
    return _listing(
        database,
        "Trials",
        kinds=[row["failure_kind"] for row in kinds],
        case_ids=[row["case_id"] for row in menu] if len(menu) <= _LONGEST_MENU else None,
        about=_about(database, case_ids) if case_ids else [],
        **values,
    )


def _about(database: Database, case_ids: Sequence[str]) -> list[list[Row]]:
    """Each case's rates, one for each model."""
    rows = database.rows(
        f"FROM {_RATES} WHERE case_id IN ? ORDER BY case_id, model",
        [list(case_ids)],
    )
    return [list(rates) for _, rates in groupby(rows, lambda row: row["case_id"])]


def _listing(database: Database, title: str, **values: object) -> Page:
    run = current_run(database)
    categories = database.rows("SELECT DISTINCT category FROM cases ORDER BY 1")
    values |= {"run": run, "categories": [row["category"] for row in categories]}
    live = run["status"] == "running"
    return Page(f"{title.lower()}.html", f"{title} · {run['run_id']}", values, live)
