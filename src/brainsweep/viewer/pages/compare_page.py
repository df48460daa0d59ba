"""Two runs side by side."""

from brainsweep.compare.comparison import compare_runs
from brainsweep.errors import InputError
from brainsweep.storage.query.database import Database
from brainsweep.storage.store import Store
from brainsweep.viewer.pages.page import Page, Query, Row, empty_page, planned_runs

_RUNS_IN_THE_MENU = 200
_MOVED_SHOWN = 50


def compare_page(store: Store, query: Query) -> Page:
    """The page that compares run `a` with run `b`.

    `b` defaults to the latest run, and `a` to the one that it is best compared with.
    """
    runs = planned_runs(store)
    if not runs:
        return empty_page(store)
    by_id = {run["run_id"]: run for run in runs}
    latest = next((run for run in runs if run["kind"] != "confirmation"), runs[0])
    b = by_id[store.resolve_run(query["b"])] if query.get("b") else latest
    a = by_id[store.resolve_run(query["a"])] if query.get("a") else _before(b, runs)
    menu = runs[:_RUNS_IN_THE_MENU]
    values: Row = {
        "a": a,
        "b": b,
        "menu": menu + [run for run in (a, b) if run and run not in menu],
    }
    if a and a is not b:
        with store.database([a["run_id"], b["run_id"]]) as database:
            values |= _compared(database, a["run_id"], b["run_id"])
    return Page("compare.html", "Compare runs", values)


def _before(run: Row, runs: list[Row]) -> Row | None:
    """Its parent, or else the sweep of the same name before it."""
    for other in runs[runs.index(run) + 1 :]:
        earlier_sweep = other["kind"] == "sweep" and other["name"] == run["name"]
        if other["run_id"] == run["parent_run_id"] or (earlier_sweep and not run["parent_run_id"]):
            return other
    return None


def _compared(database: Database, a: str, b: str) -> Row:
    database.keep("pass_rates")
    scores = database.rows("FROM model_scores ORDER BY rank, model")
    try:
        comparisons = compare_runs(database, a, b)
    except InputError as error:
        return {"scores": scores, "comparisons": [], "problem": str(error)}
    shown = [case.case_id for each in comparisons for case in each.moved[:_MOVED_SHOWN]]
    rates = database.rows("FROM pass_rates WHERE case_id IN ?::VARCHAR[]", [shown])
    return {
        "scores": scores,
        "comparisons": comparisons,
        "moved_shown": _MOVED_SHOWN,
        "rates": {(row["run_id"], row["model"], row["case_id"]): row for row in rates},
    }
