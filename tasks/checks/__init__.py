"""All that code can decide about an answer, with one file for each check.

A check reads the `trace` of one question and returns a `finding`. To add one, write its file and
give it a line in CHECKS.
"""

from collections.abc import Mapping

from brainsweep.records.results import CheckResult
from brainsweep.tasks.checks import (
    answer,
    forbidden_tools,
    grounding,
    label,
    memory,
    reply_format,
    sources,
)
from brainsweep.tasks.checks.finding import Check
from brainsweep.tasks.checks.trace import Trace

CHECKS: Mapping[str, Check] = {
    "format": reply_format.check,
    "answer": answer.check,
    "label": label.check,
    "sources": sources.check,
    "grounding": grounding.check,
    "memory": memory.check,
    "tools": forbidden_tools.check,
}
_LONGEST_QUOTE = 300


def run_checks(trace: Trace) -> tuple[CheckResult, ...]:
    """The results of the checks that had evidence to go on."""
    return tuple(
        CheckResult(
            trace.question,
            name,
            passed=found.failure_kind is None,
            expected=_quote(found.expected),
            saw=_quote(found.saw),
            failure_kind=found.failure_kind,
            critical=found.critical,
        )
        for name, check in CHECKS.items()
        if (found := check(trace)) is not None
    )


def _quote(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
