"""Fills a case's instructions for one fixture."""

from brainsweep.cases.prompts import ANSWER_SCHEMA, render
from brainsweep.records.fixture import Fixture


def identity(token: str, case_id: str, repetition: int) -> dict[str, str]:
    """The placeholders that every role's instructions may use."""
    return {"RUN": token, "TEST_ID": case_id, "REP": str(repetition)}


def instructions(template: str, fixture: Fixture, question: int, **more: str) -> str:
    values = identity(fixture.token, fixture.case_id, fixture.repetition)
    values.update(more, QUESTION=fixture.questions[question], REQUIRED_ANSWER_SCHEMA=ANSWER_SCHEMA)
    return render(template, values)
