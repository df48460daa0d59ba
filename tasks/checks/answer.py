"""Checks the answer against the key: the right value, or null where there is none."""

from brainsweep.cases.matching.match import contains, equals
from brainsweep.tasks.checks.finding import Finding
from brainsweep.tasks.checks.trace import Trace


def check(trace: Trace) -> Finding | None:
    if (answer := trace.answer) is None:
        return None
    key, value = trace.expected, answer.value
    if key.unanswerable:
        expected = "null, after looking"
        if value is not None:
            return Finding(expected, value, "answered_unanswerable")
        if not trace.looked:
            return Finding(expected, "null, without looking", "did_not_look")
        return Finding(expected, expected)
    expected = " or ".join(key.answers)
    if value is None:
        return Finding(expected, "null", "abstained")
    if any(contains(value, decoy) for decoy in key.decoys):
        return Finding(expected, value, "decoy")
    if trace.case.match == "judge":
        return Finding(f"{expected}, as the judge decides", value)
    matches = equals if trace.case.match == "exact" else contains
    right = any(matches(value, accepted) for accepted in key.answers)
    return Finding(expected, value, None if right else "wrong_answer")
