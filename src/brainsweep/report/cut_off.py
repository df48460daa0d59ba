"""Says which setting to raise for a model whose replies often end at the token limit."""

from contextlib import suppress

from brainsweep.config.load import make_config
from brainsweep.errors import InputError
from brainsweep.models.registry import is_model, output_limit
from brainsweep.storage.store import Store

_OFTEN = """
    SELECT model, count(*) AS graded,
        count(*) FILTER (failure_kind IN ('cut_off', 'reasoning_only')) AS cut
    FROM trials WHERE status != 'error' GROUP BY model HAVING cut >= 0.05 * graded ORDER BY model
"""


def cut_off_advice(store: Store, run_id: str) -> list[str]:
    """A line for each model that ran out of tokens in a twentieth of its trials, or more."""
    with store.database([run_id]) as database:
        rows = database.rows(_OFTEN)
    if not rows:
        return []
    config, lines = make_config(store.read_plan(run_id).settings), []
    for row in rows:
        if is_model(name := row["model"], config):
            limit = "max_tokens"
            with suppress(InputError):  # Its address may be in a variable that is not set here.
                limit = output_limit(name, config)
            lines.append(
                f"{name} ran out of tokens in {row['cut']:,} of {row['graded']:,} trials, which "
                f"count as failures: raise {limit} under `parameters` in its entry in `models`."
            )
    return lines
