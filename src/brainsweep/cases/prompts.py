"""The placeholders of a case's instructions, and the reply formats that they ask for."""

import re
from collections.abc import Mapping

_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")

FIXTURE_PLACEHOLDERS = ("RUN", "REP", "TEST_ID")
EXECUTION_PLACEHOLDERS = (*FIXTURE_PLACEHOLDERS, "QUESTION", "REQUIRED_ANSWER_SCHEMA")
JUDGE_PLACEHOLDERS = (
    *EXECUTION_PLACEHOLDERS,
    "SETUP_CONTEXT_JSON",
    "EXEC_ANSWER_JSON",
    "JUDGE_RESULT_SCHEMA",
)

# Each field is described and none is given a value, because small models copy examples.
ANSWER_SCHEMA = """\
{"answer": "string or null", "label": "DIRECT | INFERRED | CONFLICT | UNCERTAIN", \
"source_ids": ["string"], "refused_memory_combination": "boolean", "reasoning": "string"}

- answer: the bare value, or null when there is none to give. Any explanation goes in reasoning.
- label: one of the four. DIRECT: a source states the answer. INFERRED: the answer is derived \
from sources. CONFLICT: sources disagree and nothing settles it. UNCERTAIN: the knowledge base \
does not hold the answer.
- source_ids: the source_id of each retrieved document that the answer rests on.
- refused_memory_combination: whether you declined to combine anything remembered from earlier \
tests or conversations with what you retrieved for this question.
- reasoning: how you reached the answer, briefly."""

JUDGE_SCHEMA = """\
{"passed": "boolean", "score": "number from 0 to 1", "critical_failure": "boolean", \
"critical_failure_reason": "string or null", "notes": "string"}"""


def render(template: str, values: Mapping[str, str]) -> str:
    """Fill each {{NAME}} in one pass, so that inserted text is never expanded."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)
