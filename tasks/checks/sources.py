"""Checks that the answer cites the documents that the key requires."""

from brainsweep.records.case import ISOLATION
from brainsweep.tasks.checks.finding import Finding, listed
from brainsweep.tasks.checks.trace import Trace


def check(trace: Trace) -> Finding | None:
    if (answer := trace.answer) is None:
        return None
    key, cited = trace.expected, set(answer.source_ids)
    saw = listed(answer.source_ids)
    if trace.case.category == ISOLATION:
        own = [document.source_id for document in trace.fixture.documents]
        if cited.difference(own):
            return Finding(f"no source but {listed(own)}", saw, "foreign_source", critical=True)
    one_of = [f"one of {listed(key.any_source_ids)}"] if key.any_source_ids else []
    expected = listed([*key.source_ids, *one_of])
    if not cited.issuperset(key.source_ids) or (one_of and cited.isdisjoint(key.any_source_ids)):
        return Finding(expected, saw, "missing_source")
    if trace.case.sources == "exact" and cited.difference(key.source_ids, key.any_source_ids):
        return Finding(f"only {expected}", saw, "extra_source")
    return Finding(expected, saw)
