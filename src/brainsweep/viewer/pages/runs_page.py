"""The list of runs."""

from brainsweep.storage.store import Store
from brainsweep.viewer.pages.page import Page, Query, Window, chosen, empty_page, planned_runs

_RUNS_A_PAGE = 30


def runs_page(store: Store, query: Query) -> Page:
    filters, window = chosen(query, "name"), Window.asked(query, _RUNS_A_PAGE)
    every = planned_runs(store)
    if not every:
        return empty_page(store)
    matching = [run["run_id"] for run in every if filters.get("name", run["name"]) == run["name"]]
    with store.database(matching[window.offset :][: window.size]) as database:
        runs = database.rows(
            "SELECT runs.* EXCLUDE (settings), verdict, accepted, outdated "
            "FROM runs LEFT JOIN gates USING (run_id) ORDER BY started_at DESC, run_id DESC"
        )
    values = {
        "runs": runs,
        "names": sorted({run["name"] for run in every}),
        "filters": filters,
        "window": window,
        "total": len(matching),
        "location": store.location,
    }
    return Page("runs.html", "Runs", values, any(run["status"] == "running" for run in runs))
