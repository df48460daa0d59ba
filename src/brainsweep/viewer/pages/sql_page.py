"""Any question about the store, within bounds."""

import io
import json
from decimal import Decimal

from brainsweep.display import formatting, query_output
from brainsweep.errors import InputError
from brainsweep.storage.query.database import Result, views
from brainsweep.storage.query.sandbox import query_safely
from brainsweep.storage.store import Store
from brainsweep.viewer.pages.page import Page, Query, Row, planned_runs

SECONDS = 10
PAGE_ROWS = 500
CSV_ROWS = 100_000
_LONGEST_CELL = 1000

# A query that names its run reads no other.
_EXAMPLES = {
    "The latest leaderboard": """\
SELECT rank, model, pass_rate, ci_low, ci_high, planned, graded, errors, cost_usd
FROM model_scores
WHERE run_id = 'LATEST'
ORDER BY rank""",
    "The hardest cases of all time": """\
SELECT model, case_id, sum(passes) / sum(graded) AS pass_rate,
    sum(planned) AS planned, sum(graded) AS graded, sum(errors) AS errors
FROM history
GROUP BY model, case_id, fingerprint
HAVING sum(graded) > 0
ORDER BY pass_rate, graded DESC
LIMIT 20""",
    "Cases that pass only sometimes": """\
SELECT case_id, model, passes, planned, graded, errors
FROM pass_rates
WHERE run_id = 'LATEST'
    AND passes BETWEEN 1 AND graded - 1
ORDER BY case_id, model""",
    "The latest leaks and invented sources": """\
SELECT trial_id, case_id, model, failure_reason
FROM trials
WHERE failure_kind IN ('memory_leak', 'invented_source')
ORDER BY finished_at DESC
LIMIT 50""",
    "Where judge and checks disagree": """\
SELECT trial_id, model, checks_passed, judge_passed, judge_notes
FROM trials
WHERE judge_passed != checks_passed
ORDER BY finished_at DESC
LIMIT 50""",
    "What each model has cost": """\
SELECT model, role, sum(calls) AS calls, sum(cost_usd) AS known_cost_usd,
    count(*) - count(cost_usd) AS runs_of_unknown_cost
FROM costs
GROUP BY ALL
ORDER BY known_cost_usd DESC""",
}


def examples(store: Store) -> dict[str, str]:
    sweeps = (run["run_id"] for run in planned_runs(store) if run["kind"] == "sweep")
    latest = next(sweeps, "RUN")
    return {title: sql.replace("LATEST", latest) for title, sql in _EXAMPLES.items()}


def sql_page(store: Store, query: Query) -> Page:
    sql = query.get("q", "")
    values: Row = {
        "sql": sql,
        "seconds": SECONDS,
        "examples": examples(store),
        "views": [name for name in views() if "." not in name],
        "cell": _cell,
        "result": None,
        "problem": None,
    }
    if sql.strip():
        try:
            result = query_safely(store, sql, max_rows=PAGE_ROWS, timeout_s=SECONDS)
        except InputError as error:
            values["problem"] = str(error)
        else:
            values |= {"result": result, "numeric": _numeric(result)}
    return Page("sql.html", "SQL", values)


def sql_csv(store: Store, query: Query) -> str:
    """A query's rows as CSV: all or none, since a file cannot say that it was cut short."""
    result = query_safely(store, query.get("q", ""), max_rows=CSV_ROWS, timeout_s=SECONDS)
    if result.truncated:
        raise InputError(
            f"the result has more than {CSV_ROWS:,} rows: add a LIMIT, "
            "or use `brainsweep sql --format csv`, which has no bound"
        )
    text = io.StringIO()
    query_output.write_csv(result.columns, result.rows, text)
    return text.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, bool | list | tuple):
        value = json.dumps(value, default=str, ensure_ascii=False)
    return formatting.clipped(str(value), _LONGEST_CELL)


def _numeric(result: Result) -> list[bool]:
    return [
        any(type(row[index]) in (int, float, Decimal) for row in result.rows)
        for index in range(len(result.columns))
    ]
