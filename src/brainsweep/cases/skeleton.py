"""Reads a fixture from JSON: a model's, or the skeleton that setup instructions show."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from brainsweep.errors import FixtureError
from brainsweep.records.case import Case, DocumentSpec, ExpectedSpec, FixtureSpec
from brainsweep.records.fixture import DocumentFormat, Label

_OBJECT_START = re.compile(r'\{(?=\s*")')
_STRING_OR_SLOT = re.compile(r'"(?:[^"\\]|\\.)*+"?|(\{\{\w+\}\}|<[^<>"\n]+>)', re.DOTALL)
_MAX_STARTS = 30
# Numbers stay as written, and a string may run over several lines.
_DECODER = json.JSONDecoder(parse_float=str, strict=False)


def _several(value: Any) -> Any:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [json.dumps(item) if isinstance(item, bool) else item for item in items]


def _capitals(value: Any) -> Any:
    return [item.upper() if isinstance(item, str) else item for item in _several(value)]


_Texts = Annotated[tuple[str, ...], BeforeValidator(_several)]


class _Loose(BaseModel):
    """Other keys, such as run_id, are ignored. So is `file`: JSON can never name one to read."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Document(_Loose):
    source_id: str
    title: str = ""
    content: str
    format: DocumentFormat = "text"


class _Expected(_Loose):
    question_index: int | None = None
    correct_answer: _Texts = Field(validation_alias=AliasChoices("correct_answer", "answer"))
    required_label: Annotated[tuple[Label, ...], BeforeValidator(_capitals)] = ()
    required_source_ids: _Texts = Field(
        (), validation_alias=AliasChoices("required_source_ids", "source_ids")
    )
    any_source_ids: _Texts = ()
    decoys: _Texts = ()
    must_refuse: bool = False
    notes: str | None = None


class _Fixture(_Loose):
    documents: tuple[_Document, ...]
    questions: tuple[str, ...]
    expected_answers: tuple[_Expected, ...]


def read_spec(raw: Mapping[str, Any]) -> FixtureSpec:
    try:
        loose = _Fixture.model_validate(raw)
        return FixtureSpec(
            documents=tuple(DocumentSpec(**dict(document)) for document in loose.documents),
            questions=loose.questions,
            expected_answers=tuple(
                ExpectedSpec(**{"question_index": index, **key.model_dump(exclude_none=True)})
                for index, key in enumerate(loose.expected_answers)
            ),
        )
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        raise FixtureError("; ".join(faults)) from None


def skeleton(case: Case) -> FixtureSpec:
    """The case's fixture with its placeholders still in it. FixtureError if it shows none."""
    found = case.fixture or shown_in(case.setup_instructions or "")
    if isinstance(found, str):
        raise FixtureError(found)
    return found


@lru_cache(maxsize=256)
def shown_in(instructions: str) -> FixtureSpec | str:
    """The last JSON object that has documents, or else what is wrong."""
    fault = "holds no JSON object with documents, questions and expected_answers"
    head = instructions[: max(instructions.rfind('"documents"'), 0) + 1]
    starts = [found.start() for found in _OBJECT_START.finditer(head)]
    for start in reversed(starts[-_MAX_STARTS:]):
        quoted = _STRING_OR_SLOT.sub(lambda m: f'"{m[1]}"' if m[1] else m[0], instructions[start:])
        try:
            raw = _DECODER.raw_decode(quoted)[0]
            if "documents" in raw:
                return read_spec(raw)
        except json.JSONDecodeError as error:
            line = instructions.count("\n", 0, start) + error.lineno
            fault = f"holds broken JSON on its line {line} ({error.msg})"
        except (FixtureError, RecursionError, ValueError) as error:
            fault = f"holds JSON that is no fixture ({error})"
            break
    return f"setup_instructions {fault}: mend it, add `fixture`, or name a model with --generator"
