"""Proves that a fixture is a fair test before any model is paid to take it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from brainsweep.cases.defaults import EXECUTION_INSTRUCTIONS
from brainsweep.cases.matching import contains
from brainsweep.cases.placeholders import PLACEHOLDER, placeholders_in
from brainsweep.cases.prompts import render
from brainsweep.cases.skeleton import read_spec, shown_in
from brainsweep.errors import FixtureError
from brainsweep.records.case import Case, ExpectedSpec, FixtureSpec
from brainsweep.records.fixture import Document, Expected, Fixture, Label

_Fill = Callable[[str], str]
_EXAMPLES = re.compile(
    r"(?:e\.g\.|for example|such as|examples?:)([^)]{0,400}?)(?:\)|\.\s|$)", re.I
)
_QUOTED = re.compile(r"""["'“‘`]([^\s"'”’`<>{}]{3,})["'”’`]""")
_SLOT = re.compile(r"\{\{\s*[A-Z_]+\s*\}\}|<[^<>\n]{1,80}>|\.\.\.|…")
_UNFILLED = re.compile(r"<(?:[A-Z][A-Z0-9]*|[^<>_ ]*[_ ][^<>]*)>")
# An answer such as `no`, `2` or `source` stands in many instructions, and gives nothing away.
_TELLING = 4
_ORDINARY = f"{EXECUTION_INSTRUCTIONS} true false none"


@dataclass(frozen=True, slots=True)
class _Setup:
    """What a generator's instructions show it."""

    shown: FixtureSpec | None  # their skeleton
    bare_names: tuple[str, ...]  # placeholders that a model may copy without their brackets
    example_words: tuple[str, ...]
    sample_text: str  # their examples and skeleton


@lru_cache(maxsize=256)
def _read_setup(instructions: str) -> _Setup:
    found = shown_in(instructions)
    shown = None if isinstance(found, str) else found
    given = shown.model_dump_json() if shown else ""
    examples = " ".join(_EXAMPLES.findall(instructions))
    return _Setup(
        shown,
        tuple(sorted(name for name in placeholders_in(instructions) if "_" in name)),
        tuple(word for word in _QUOTED.findall(examples) if not contains(given, word)),
        f"{examples} {given}",
    )


def parse_fixture(raw: Mapping[str, Any], case: Case, *, token: str, repetition: int) -> Fixture:
    """A model generator's JSON as a valid fixture. FixtureError says what to mend."""
    fixture = build_fixture(read_spec(raw), case, token, repetition)
    setup = _read_setup(case.setup_instructions or "")
    _check_filled(fixture, setup)
    check_shape(fixture, case)
    if setup.shown:
        _check_kept(fixture, case, setup.shown)
    _check_invented(fixture, setup)
    check_key(fixture, case)
    return fixture


def build_fixture(
    spec: FixtureSpec,
    case: Case,
    token: str,
    repetition: int,
    *,
    fill_id: _Fill = str,
    fill: _Fill = str,
) -> Fixture:
    keys = sorted(spec.expected_answers, key=lambda key: key.question_index)
    indexes = [key.question_index for key in keys]
    if indexes != list(range(len(spec.questions))):
        raise FixtureError(
            f"each of the {len(spec.questions)} questions needs one expected answer, with "
            f"question_index counted from 0; found {indexes}"
        )
    documents = tuple(
        Document(
            fill_id(document.source_id),
            fill(document.title),
            document.content if document.file else fill(document.content),
            document.format,
            document.data,
        )
        for document in spec.documents
    )
    expected = tuple(
        Expected(
            answers=tuple(map(fill, key.correct_answer)),
            labels=_labels(key),
            source_ids=tuple(map(fill_id, key.required_source_ids)),
            any_source_ids=tuple(map(fill_id, key.any_source_ids)),
            decoys=tuple(map(fill, key.decoys)),
            must_refuse=key.must_refuse,
            notes=fill(key.notes),
        )
        for key in keys
    )
    questions = tuple(map(fill, spec.questions))
    return Fixture(token, case.test_id, repetition, documents, questions, expected)


def _labels(key: ExpectedSpec) -> tuple[Label, ...]:
    if key.required_label:
        return key.required_label
    return ("UNCERTAIN",) if key.must_refuse or not key.correct_answer else ("DIRECT", "INFERRED")


def check_shape(fixture: Fixture, case: Case) -> None:
    """Counts and ids."""
    for name, wanted, found in (
        ("documents", case.num_documents, len(fixture.documents)),
        ("questions", case.num_questions, len(fixture.questions)),
    ):
        if wanted not in (None, found):
            raise FixtureError(f"num_{name} is {wanted}, but the fixture has {found}")
    if not fixture.questions or not all(map(str.strip, fixture.questions)):
        raise FixtureError("a question is missing or empty")
    ids: set[str] = set()
    for document in fixture.documents:
        name = document.source_id
        if not name or name != name.strip() or not name.isprintable():
            raise FixtureError(f"source_id {name!r} must be one line, with no space around it")
        if name in ids:
            raise FixtureError(f"two documents have the source_id {name!r}")
        if not document.content.strip():
            raise FixtureError(f"document {name!r} has no content")
        ids.add(name)
    for index, key in enumerate(fixture.expected):
        for name in (*key.source_ids, *key.any_source_ids):
            if name not in ids:
                raise FixtureError(
                    f"expected answer {index} needs {name!r}: no document has that id"
                )
        if not all(map(str.strip, (*key.answers, *key.decoys))):
            raise FixtureError(f"expected answer {index} has an empty value; write null for none")


def check_key(fixture: Fixture, case: Case) -> None:
    """Each answer can be given, and can be learnt from the brain only."""
    for index, (question, key) in enumerate(zip(fixture.questions, fixture.expected, strict=True)):
        for fault in _key_faults(fixture, case, question, key):
            raise FixtureError(f"expected answer {index}: {fault}")


def _key_faults(fixture: Fixture, case: Case, question: str, key: Expected) -> Iterator[str]:
    if key.unanswerable:
        return
    for answer in key.answers:
        if _UNFILLED.fullmatch(answer):
            yield f"{answer} is a placeholder that nothing has filled"
        for decoy in key.decoys:
            if contains(answer, decoy):
                yield f"{answer!r} holds its own decoy {decoy!r}, so it could never pass"
    for answer in filter(_telling, key.answers):
        if _gives_away(case.execution_instructions, answer, key):
            yield f"execution_instructions give away {answer!r}; remove it"
    if "DIRECT" not in key.labels:
        return
    direct = len(key.labels) == 1
    if direct and case.match != "judge":
        named = {*key.source_ids, *key.any_source_ids}
        sources = [d for d in fixture.documents if d.source_id in named or not named]
        texts = [text for source in sources for text in (source.content, source.title)]
        if not any(contains(text, answer) for answer in key.answers for text in texts):
            where = ", ".join(sorted(named)) or "any document"
            yield f"{key.answers[0]!r} is DIRECT but is not stated in {where}"
    for answer in key.answers:
        if contains(question, answer) if direct else _gives_away(question, answer, key):
            yield f"the question gives away {answer!r}; only an INFERRED answer may stand in it"
        for document in fixture.documents:
            if contains(document.source_id, answer) and _telling(answer):
                yield f"the source_id {document.source_id!r} gives away {answer!r}"


def _telling(answer: str) -> bool:
    return len(answer) >= _TELLING and not contains(_ORDINARY, answer)


def _gives_away(text: str, answer: str, key: Expected) -> bool:
    """Beside a decoy, the answer is only one of several choices."""
    return contains(text, answer) and not any(contains(text, decoy) for decoy in key.decoys)


def _texts(fixture: Fixture) -> Iterator[str]:
    for document in fixture.documents:
        yield from (document.source_id, document.title, document.content)
    yield from fixture.questions
    for key in fixture.expected:
        yield from (*key.answers, *key.decoys)


def _check_filled(fixture: Fixture, setup: _Setup) -> None:
    for text in _texts(fixture):
        left = [f"<{name}>" for name in sorted(placeholders_in(text))]
        left += [slot for slot in _SLOT.findall(text) if slot.startswith("{{")]
        names = (name for name in setup.bare_names if name in text)
        left += [name for name in names if re.search(rf"(?<![</\w]){name}\b", text)]
        if left:
            raise FixtureError(
                f"the placeholder {left[0]} is still there: put a value in its place"
            )


def _check_kept(fixture: Fixture, case: Case, shown: FixtureSpec) -> None:
    """A model that rewrites the skeleton's ids or key has made some other test."""
    context = {"RUN": fixture.token, "REP": str(fixture.repetition), "TEST_ID": case.test_id}

    def fixed(names: tuple[str, ...]) -> set[str]:
        """The ids that are meant as written, and are not just `string` or `...`."""
        meant = (n for n in names if "{{RUN}}" in n or f"/{n}" in case.execution_instructions)
        filled = (render(name, context) for name in meant)
        return {name for name in filled if not _SLOT.search(name)}

    ids = fixed(tuple(document.source_id for document in shown.documents))
    for name in sorted(ids - {document.source_id for document in fixture.documents}):
        raise FixtureError(
            f"no document has the source_id {name!r}, which the instructions ask for"
        )
    for wanted in shown.expected_answers:
        index = wanted.question_index
        if index not in range(len(fixture.expected)):
            raise FixtureError(f"question {index} and its expected answer are missing")
        key, sources = fixture.expected[index], fixed(wanted.required_source_ids)
        null = wanted.must_refuse or not wanted.correct_answer
        if key.unanswerable != null:
            fault = "correct_answer must be null" if null else "it needs an answer, not a refusal"
        elif wanted.required_label and set(key.labels) != set(wanted.required_label):
            fault = f"required_label must be {' or '.join(wanted.required_label)}"
        elif not sources <= set(key.source_ids):
            fault = f"required_source_ids must hold {', '.join(sorted(sources))}"
        elif len(key.decoys) < len(wanted.decoys):
            fault = f"it needs {len(wanted.decoys)} decoys"
        else:
            continue
        raise FixtureError(f"expected answer {index}: {fault}")


def _check_invented(fixture: Fixture, setup: _Setup) -> None:
    """A value copied from the instructions is the same in every repetition, and may be known."""
    shown = setup.shown
    answers = [answer for key in fixture.expected for answer in key.answers]
    texts = "\n".join(_texts(fixture) if shown else answers)
    copied = [word for word in setup.example_words if contains(texts, word)]
    for wanted in shown.expected_answers if shown else ():
        if any(map(PLACEHOLDER.search, wanted.correct_answer)):
            copied += [
                answer
                for answer in fixture.expected[wanted.question_index].answers
                if _telling(answer) and contains(setup.sample_text, answer)
            ]
    if copied:
        raise FixtureError(f"{copied[0]!r} is copied from the instructions: invent a new value")
