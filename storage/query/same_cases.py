"""Tells which stored versions of a case have the same facts, questions and keys.

A case's prompt is part of what is under test, so an edit of it alone leaves the case comparable
with its past. Fingerprints cover the prompt, so this reads the definitions where they differ.
"""

from brainsweep.cases.fingerprint import fingerprint, fingerprint_without_prompt
from brainsweep.records.case import Case
from brainsweep.storage.query.database import Database
from brainsweep.storage.tables import NOISE

_VERSIONS = """
SELECT case_id, fingerprint, arg_max((run_id, position), run_id) AS place
FROM stored.cases GROUP BY case_id, fingerprint
QUALIFY count(*) OVER (PARTITION BY case_id) > 1
"""


def substance_by_fingerprint(database: Database) -> dict[str, str]:
    """Maps each fingerprint of a case that has several to one that is blind to the prompt."""
    wanted: dict[str, dict[int, str]] = {}
    for row in database.rows(_VERSIONS):
        run_id, position = row["place"]
        wanted.setdefault(run_id, {})[position] = row["fingerprint"]
    substance = {}
    for run_id, fingerprints in wanted.items():
        noise = map(
            NOISE.shape.decode, database.rows("FROM stored.noise WHERE run_id = ?", [run_id])
        )
        folders = {row.folder: row.documents for row in noise}
        for row in database.rows(
            "FROM stored.definitions WHERE run_id = ? AND position IN ?",
            [run_id, list(fingerprints)],
        ):
            case, stored = (
                Case.model_validate_json(row["definition"]),
                fingerprints[row["position"]],
            )
            # Otherwise the definition is not all that the fingerprint was made of.
            if fingerprint(case, folders) == stored:
                substance[stored] = fingerprint_without_prompt(case, folders)
    return substance
