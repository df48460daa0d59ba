"""Two transcripts of one model and case: from before a change of its rate, and from after."""

from brainsweep.errors import InputError
from brainsweep.records.results import PROVEN_KINDS
from brainsweep.storage.store import Store
from brainsweep.viewer.pages.page import Page, Query
from brainsweep.viewer.pages.trial_page import trial_pages

# The run on the edge of a change may have no such trial. The nearest that has one stands in.
_NEAREST = f"""
SELECT run_id, trial_id FROM trials
WHERE run_id IN $1 AND model = $2 AND case_id = $3 AND status != 'error'
ORDER BY passed != $4, list_position($1, run_id), failure_kind NOT IN {PROVEN_KINDS}, slot LIMIT 1
"""
RUNS_SEARCHED = 4


def beside_page(store: Store, query: Query) -> Page:
    """A passing trial of run `before` and a failing one of `after`, or with `rose`, the reverse."""
    if not all(map(query.get, ("model", "case", "before", "after"))):
        raise InputError("this page needs a model, a case, and the runs before and after")
    model, case, fell = query["model"], query["case"], not query.get("rose")
    sides = []
    for side, passed in (("before", fell), ("after", not fell)):
        run_ids = [store.resolve_run(run) for run in query[side].split(",")[:RUNS_SEARCHED]]
        with store.database(run_ids) as database:
            found = database.rows(_NEAREST, [run_ids, model, case, passed])
        if not found:
            raise InputError(f"run {run_ids[0]} has no graded trial of {model} on {case}")
        with store.database([found[0]["run_id"]]) as database:
            sides += [page.values for page in trial_pages(database, [found[0]["trial_id"]])]
    values = {"model": model, "case": case, "sides": sides}
    return Page("beside.html", f"{case} · {model} · before and after", values)
