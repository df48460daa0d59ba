"""One run at a glance."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable

from brainsweep.records.results import PROVEN_KINDS
from brainsweep.storage.query.database import Database
from brainsweep.viewer.pages.horizon_curves import read_curves
from brainsweep.viewer.pages.page import Page, Row, current_run

_CRITICAL_SHOWN = 6
_GATE_CASES_SHOWN = 10
_ALARMING = ("leak", "dropped", "unconfirmed")
# Beyond this, pass^k is near zero for every model that ever fails, and tells them apart no more.
_LARGEST_K = 10


def run_page(database: Database) -> Page:
    """The overview of the one run that the database holds."""
    run = current_run(database)
    database.keep("pass_rates")
    scores = database.rows("FROM model_scores ORDER BY rank, model")
    k, reliability = _reliability(database)
    outcomes = database.rows("""
        SELECT model, status, failure_kind, error_stage, checks_passed, judge_passed,
            count(*) AS trials
        FROM trials GROUP BY ALL""")
    failed = [row for row in outcomes if row["status"] == "failed"]
    values = {
        "run": run,
        "gate": _gate(database),
        "scores": scores,
        "models": [score["model"] for score in scores],
        "k": k,
        "reliability": reliability,
        "latency": _latency(database),
        "critical": _critical(database) if any(s["critical_failures"] for s in scores) else [],
        "horizons": read_curves(database),
        "heat": _heat(database),
        "kinds": _tally((row["failure_kind"], row) for row in failed),
        "opinions": _tally((_opinion(row), row) for row in outcomes),
        "errors": _errors(database) if run["errors"] else [],
        "costs": database.rows("FROM costs ORDER BY role, model"),
    }
    return Page("run.html", f"{run['name']} · {run['run_id']}", values, run["status"] == "running")


def _reliability(database: Database) -> tuple[int, dict[str, float]]:
    """Pass^k by model, at the largest k that all models have, so that the column compares."""
    rows = database.rows(
        "SELECT model, k, pass_all_k FROM pass_k WHERE k <= ? ORDER BY k", [_LARGEST_K]
    )
    k = min({row["model"]: row["k"] for row in rows}.values(), default=1)
    return k, {row["model"]: row["pass_all_k"] for row in rows if row["k"] == k}


def _latency(database: Database) -> dict[str, list[float]]:
    rows = database.rows("""
        SELECT model, quantile_cont(duration_s, [0.5, 0.95]) AS quantiles
        FROM trials WHERE status != 'error' GROUP BY model""")
    return {row["model"]: row["quantiles"] for row in rows}


def _critical(database: Database) -> list[Row]:
    """Each model and kind gives one case before any gives a second."""
    return database.rows(
        """
        WITH alike AS (
            SELECT case_id, model, failure_kind, list_position(?, failure_kind) AS proven,
                count(*) AS trials,
                arg_min(trial_id, slot) AS trial_id, arg_min(failure_reason, slot) AS reason
            FROM trials WHERE critical_failure GROUP BY case_id, model, failure_kind
        )
        SELECT *, row_number() OVER (
            PARTITION BY model, failure_kind ORDER BY trials DESC, case_id) AS turn
        FROM alike ORDER BY turn, proven NULLS LAST, trials DESC, case_id, model LIMIT ?""",
        [list(PROVEN_KINDS), _CRITICAL_SHOWN],
    )


def _heat(database: Database) -> dict[str, dict[str, Row]]:
    cells: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in database.rows("FROM category_rates ORDER BY category"):
        cells[row["category"]][row["model"]] = row
    return dict(cells)


def _opinion(outcome: Row) -> str | None:
    if outcome["judge_passed"] is None:
        return None
    if outcome["judge_passed"] == outcome["checks_passed"]:
        return "agreed"
    return "lenient" if outcome["judge_passed"] else "strict"


def _tally(labelled: Iterable[tuple[str | None, Row]]) -> dict[str, Counter[str]]:
    """Trials by label and model, the most frequent label first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, row in labelled:
        if label is not None:
            counts[label][row["model"]] += row["trials"]
    return dict(sorted(counts.items(), key=lambda item: (-item[1].total(), item[0])))


def _errors(database: Database) -> list[Row]:
    return database.rows("""
        SELECT model, error_stage, count(*) AS trials,
            arg_min(trial_id, slot) AS trial_id, arg_min(error, slot) AS error
        FROM trials WHERE status = 'error' GROUP BY ALL ORDER BY trials DESC, model, error_stage""")


def _gate(database: Database) -> Row | None:
    rows = database.rows("FROM gates")
    if not rows:
        return None
    report = json.loads(rows[0]["report"] or "{}")
    alarming = [case for case in report.get("cases", []) if case["status"] in _ALARMING]
    return {
        **rows[0],
        "headline": report.get("headline"),
        "cases": alarming[:_GATE_CASES_SHOWN],
        "suspects": [case for case in report.get("cases", []) if case["status"] == "suspect"],
        "more_cases": len(alarming[_GATE_CASES_SHOWN:]),
        **{
            name: report.get(name, [])
            for name in ("reasons", "notes", "baseline_runs", "confirmation_runs")
        },
    }
