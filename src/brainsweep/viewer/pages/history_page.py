"""Pass rates over the sweeps of one name. Regrades and confirmations have no place here."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from brainsweep.storage.query.database import Database, views
from brainsweep.storage.store import Store
from brainsweep.viewer.pages.chart import Point, trend
from brainsweep.viewer.pages.page import (
    Page,
    Query,
    Row,
    Window,
    address,
    chosen,
    conditions,
    empty_page,
    planned_runs,
)

_RUNS_A_PAGE = 40
_MOST_PANELS = 24
_FILTERS = {"model": "model = ?", "category": "category = ?", "case": "case_id = ?"}
_COLUMNS = {None: "''", "category": "category", "case": "case_id"}

Changes = dict[str, dict[str, str]]  # by run, and by the mark's letter: what changed


@dataclass(frozen=True)
class Panel:
    """One chart of the history page."""

    model: str
    part: str  # the category or case; empty for the whole suite
    filters: Query  # lead to this panel's own page
    runs: list[Row]  # oldest first, as are the rates
    rates: list[Row]
    changes: Changes

    def link(self, run: Row) -> str:
        listing = "trials" if "case" in self.filters else "cases"
        narrowing = chosen(self.filters, "model", "category", "case")
        return address(f"/runs/{run['run_id']}/{listing}", **narrowing)

    @property
    def chart(self) -> str:
        graded = {rate["run_id"]: rate for rate in self.rates if rate["graded"]}
        return trend(
            [
                Point(
                    run["started_at"],
                    graded.get(run["run_id"]),
                    self.link(run),
                    self.changes.get(run["run_id"], {}),
                )
                for run in self.runs
            ]
        )


def history_page(store: Store, query: Query) -> Page:
    filters = chosen(query, "name", "model", "category", "case")
    window = Window.asked(query, _RUNS_A_PAGE)
    sweeps = [run for run in planned_runs(store) if run["in_history"]]
    if not sweeps:
        return empty_page(store)
    name = filters.setdefault("name", sweeps[0]["name"])
    named = [run for run in sweeps if run["name"] == name]
    # Pages overlap by one run, or a change between two pages would be marked on neither.
    runs = named[window.offset :][: window.size + 1][::-1]
    level = "case" if "case" in filters else "category" if "category" in filters else None
    below = {None: "category", "category": "case"}.get(level) if "model" in filters else None
    with store.database([run["run_id"] for run in runs]) as database:
        panels, more = _panels(database, runs, filters, level)
        details, more = _panels(database, runs, filters, below) if below else ([], more)
        categories = database.rows("SELECT DISTINCT category FROM cases ORDER BY 1")
    values = {
        "filters": filters,
        "window": window,
        "total": len(named),
        "runs": runs,
        "names": sorted({run["name"] for run in sweeps}),
        "models": sorted({model for run in runs for model in run["models"]}),
        "categories": [row["category"] for row in categories],
        "panels": panels,
        "details": details,
        "below": below,
        "more": more,
    }
    return Page("history.html", f"History · {name}", values)


def _panels(
    database: Database, runs: list[Row], filters: Query, level: str | None
) -> tuple[list[Panel], int]:
    """One for each model and each part at this level, worst first; and how many more there are."""
    if not runs:
        return [], 0
    where, params = conditions(filters, _FILTERS)
    # The views of scores rank the models, so a filter on them comes only after all are scored.
    # Their own query, put over the chosen pass rates alone, gives the same figures sooner.
    scores = f"({views()['internal.scores']}) WHERE (category IS NULL) = {level is None}"
    rows = database.rows(
        f"""
        WITH pass_rates AS (
            FROM pass_rates WHERE {where}
        ), rates AS (
            SELECT *, {_COLUMNS[level]} AS part, list_position(?, run_id) AS place
            FROM {"pass_rates" if level == "case" else scores}
        ), series AS (
            SELECT model, part, count(*) OVER () AS series, arg_max(pass_rate, place) AS latest
            FROM rates GROUP BY model, part ORDER BY latest, part, model LIMIT {_MOST_PANELS}
        )
        FROM rates JOIN series USING (model, part) ORDER BY latest, part, model, place""",
        [*params, [run["run_id"] for run in runs]],
    )
    series: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        series[row["model"], row["part"]].append(row | {"run": runs[row["place"] - 1]})
    changes = _changes(database, runs, level, sorted({part for _, part in series}))
    panels = []
    for (model, part), rates in series.items():
        own = {**filters, "model": model} | ({level: part} if level else {})
        panels.append(Panel(model, part, own, runs, rates, changes[part]))
    return panels, rows[0]["series"] - len(panels) if rows else 0


def _changes(
    database: Database, runs: list[Row], level: str | None, parts: list[str]
) -> dict[str, Changes]:
    """For each part, where a run was not tested as the run before it was."""
    changes: dict[str, Changes] = {part: defaultdict(dict) for part in parts}
    events = database.rows(
        f"""
        WITH seen AS (
            SELECT {_COLUMNS[level]} AS part, case_id, fingerprint,
                list_position($1, run_id) AS place
            FROM cases WHERE part IN $2::VARCHAR[]
        ), compared AS (
            SELECT part, case_id, place,
                lag(fingerprint) OVER alike != fingerprint AS edited,
                coalesce(lag(place) OVER alike, 0) + 1 != place AS added,
                coalesce(lead(place) OVER alike, len($1) + 1) != place + 1 AS removed_next
            FROM seen WINDOW alike AS (PARTITION BY part, case_id ORDER BY place)
        ), events AS (
            SELECT part, case_id, place, if(edited, 'edited', 'added') AS event
            FROM compared WHERE edited OR added
            UNION ALL
            SELECT part, case_id, place + 1, 'removed' FROM compared WHERE removed_next
        )
        SELECT part, place, event, count(*) AS cases, min(case_id, 3) AS examples
        FROM events GROUP BY ALL ORDER BY event""",
        [[run["run_id"] for run in runs], parts],
    )
    for row in events:
        more = row["cases"] - len(row["examples"])
        text = f"{', '.join(row['examples'])}{f' and {more:,} more' if more else ''} {row['event']}"
        marks = changes[row["part"]][runs[row["place"] - 1]["run_id"]]
        marks["C"] = f"{marks['C']}; {text}" if "C" in marks else text
    for before, run in pairwise(runs):
        for letter, role in (("J", "judge"), ("G", "generator")):
            if before[f"{role}_fingerprint"] != run[f"{role}_fingerprint"]:
                how = "reconfigured" if before[role] == run[role] else f"changed to {run[role]}"
                for part in parts:
                    changes[part][run["run_id"]][letter] = f"{role} {how}"
        if before["grader"] != run["grader"]:
            for part in parts:
                changes[part][run["run_id"]]["V"] = f"grader changed to version {run['grader']}"
    return {part: dict(by_run) for part, by_run in changes.items()}
