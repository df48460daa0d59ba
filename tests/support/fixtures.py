"""Small cases made in code, and their fixtures."""

from brainsweep.cases.fixtures.template import template_fixture
from brainsweep.records.case import Case

TOKEN = "bs0a1b2cn7x"
SOURCE = "KB-{{RUN}}-1"


def make_case(content="The word is <WORD_A>.", question="What is the word?", key=None, **fields):
    expected = {"question_index": 0, "correct_answer": "<WORD_A>", "required_label": "DIRECT"}
    fixture = {
        "documents": fields.pop("documents", [{"source_id": SOURCE, "content": content}]),
        "questions": [question],
        "expected_answers": [expected | (key or {})],
    }
    instructions = {"execution_instructions": "{{QUESTION}}", "judge_instructions": "Grade."}
    return Case.model_validate({"test_id": "T-1", "fixture": fixture, **instructions, **fields})


def fixture_of(case, seed=1, repetition=1, token=TOKEN):
    return template_fixture(case, token=token, repetition=repetition, seed=seed)
