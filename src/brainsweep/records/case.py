"""A case as loaded. Plans store these as JSON, so a field may be added but never changed."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from brainsweep.records.fixture import DocumentFormat, Label

ISOLATION = "context_isolation"
MEMORY_FLAG = "refused_memory_combination"


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", ser_json_bytes="base64", val_json_bytes="base64"
    )


class DocumentSpec(_Frozen):
    source_id: str
    title: str = ""
    content: str = ""
    format: DocumentFormat = "text"
    # With `file`, preparing the case fills `content` and `data`, and neither is a template.
    file: str | None = None
    data: bytes | None = None


class ExpectedSpec(_Frozen):
    question_index: int
    correct_answer: tuple[str, ...] = ()  # written as one value, a list, or null
    required_label: tuple[Label, ...] = ()  # written as one or a list; empty takes the default
    required_source_ids: tuple[str, ...] = ()
    any_source_ids: tuple[str, ...] = ()
    decoys: tuple[str, ...] = ()
    must_refuse: bool = False
    notes: str = ""


class FixtureSpec(_Frozen):
    documents: tuple[DocumentSpec, ...]
    questions: tuple[str, ...]
    expected_answers: tuple[ExpectedSpec, ...]


class Case(_Frozen):
    """Defaults that depend on other keys (session, match, instructions) are already applied."""

    schema_version: str = "1.0"
    test_id: str
    description: str = ""
    category: str = "general"
    severity: str = "medium"
    repetitions: int = 5
    reasoning_type: str | None = None
    num_documents: int | None = None
    num_questions: int | None = None
    tags: tuple[str, ...] = ()
    setup_instructions: str | None = None
    execution_instructions: str
    judge_instructions: str
    critical_failures: tuple[str, ...] = ()
    fixture: FixtureSpec | None = None
    values: dict[str, str] = {}  # placeholders derived from others, by name
    session: Literal["fresh", "planted"] = "fresh"
    match: Literal["contains", "exact", "judge"] = "contains"
    sources: Literal["required", "exact"] = "required"
    forbidden_tools: tuple[str, ...] = ()
    noise: int | str = 12  # how many look-alike documents, or a folder of the user's

    # Set by the loader.
    literal: bool = False  # a dataset row: only {{RUN}} in source ids is filled
    needs_refusal: bool = False  # the case names refused_memory_combination, so it is enforced
    path: str = ""
    text: str = ""  # the file as written; empty for all but the first row of a dataset
