"""Makes a case of each row of a dataset."""

import ast
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from brainsweep.cases.datasets.rows import Row, column_key, parse_json, read_rows
from brainsweep.config.validation import suggestion
from brainsweep.errors import InputError
from brainsweep.records.case import Case, Column, DocumentSpec, ExpectedSpec, FixtureSpec

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_ABSENT: Any = object()
_LONGEST_PYTHON_LIST = 1_000_000  # characters; Python's parser needs far more memory than JSON's


def expand(case: Case, path: Path, columns: Mapping[Column, str]) -> list[Case]:
    """A case `<test_id>/<id>` for each row; a row without an id takes its number."""
    names = {column: column_key(columns.get(column, column)) for column in get_args(Column)}
    rows = read_rows(path, names.values())
    _check_columns(rows, names, columns, path)
    cases = []
    lines: dict[str, int] = {}
    for number, row in enumerate(rows, 1):
        cells = _Cells(row.cells, names, path, row.line)
        row_id = cells.text("id") or str(number)
        if not row_id.isprintable():
            raise cells.error("the id must be one line of printable text")
        if lines.setdefault(row_id, row.line) != row.line:
            raise cells.error(f"duplicate id {row_id!r}, first on line {lines[row_id]}")
        fields = {"test_id": f"{case.test_id}/{row_id}", "fixture": _fixture(cells)}
        cases.append(case.model_copy(update={**fields, "dataset": None, "literal": True}))
    return cases


def _check_columns(
    rows: list[Row], names: dict[Column, str], mapped: Mapping[Column, str], path: Path
) -> None:
    needed: list[tuple[Column, ...]] = [("question",), ("answer",), ("context", "documents")]
    needed += [("id",)] if "id" in mapped else []
    for either in needed:
        if all(_get(row.cells, names[each]) is _ABSENT for row in rows for each in either):
            found = dict.fromkeys(name for row in rows for name in row.cells if name)
            hint = suggestion(names[either[0]], found, "its columns are:")
            raise InputError(
                f"has no column {' or '.join(repr(names[each]) for each in either)}; {hint}\n"
                f"Name yours in the case: dataset: {{file: ..., columns: {{{either[0]}: NAME}}}}",
                path,
            )


def _get(cells: Any, name: str) -> Any:
    """A cell; `answers.text` is the field `text` of the column `answers`."""
    if not isinstance(cells, dict):
        return _ABSENT
    if name in cells or "." not in name:
        return cells.get(name, _ABSENT)
    column, _, field = name.partition(".")
    return _get(cells.get(column), field)


@dataclass(frozen=True, slots=True)
class _Cells:
    """A row, or one of the documents in it."""

    values: dict[str, Any]
    names: dict[Column, str]
    path: Path
    line: int

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.path, self.line)

    def get(self, column: Column) -> Any:
        return _get(self.values, self.names[column])

    def text(self, column: Column) -> str:
        return self.as_text(self.get(column), column)

    def as_text(self, value: Any, column: Column) -> str:
        if isinstance(value, list | dict):
            raise self.error(f"{self.names[column]} must be text, not a list or an object")
        if value is None or value is _ABSENT:
            return ""
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if re.search("[\ud800-\udfff]", text):
            raise self.error(f"{self.names[column]} holds half of a \\u escape pair")
        return re.sub(r"\r\n?", "\n", text).strip()

    def items(self, column: Column) -> list[Any]:
        """A list, also one that a CSV cell spells in JSON or as pandas does."""
        value = self.get(column)
        if isinstance(value, str) and self.path.suffix.lower() in (".csv", ".tsv"):
            value = value.strip()
            if value.lower() == "null":
                value = None
            elif value.startswith("[") and value.endswith("]"):
                value = self._list(value, column)
        if value in (None, _ABSENT, ""):
            return []
        return value if isinstance(value, list) else [value]

    def _list(self, text: str, column: Column) -> Any:
        try:
            return parse_json(text)
        except (ValueError, RecursionError):
            pass
        try:
            # NumPy prints ['a' 'b'], which Python would read as one word.
            if len(text) < _LONGEST_PYTHON_LIST and not re.search(r"""['"]\s+['"]""", text):
                return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
        raise self.error(
            f'{self.names[column]} {text[:60]!r} is in brackets but is no list; write ["a", "b"]'
        )


def _fixture(row: _Cells) -> FixtureSpec:
    if not (question := row.text("question")):
        raise row.error(f"{row.names['question']} is empty")
    if row.get("answer") is _ABSENT:
        raise row.error(f"{row.names['answer']} is missing; write null for an unanswerable row")
    answers = tuple(filter(None, (row.as_text(each, "answer") for each in row.items("answer"))))
    documents, supporting = _documents(row)
    if answers and not supporting:
        raise row.error("the row has an answer, but none of its documents is supporting")
    expected = ExpectedSpec(
        question_index=0,
        correct_answer=answers,
        required_label=("DIRECT", "INFERRED") if answers else ("UNCERTAIN",),
        any_source_ids=supporting if answers else (),
    )
    return FixtureSpec(documents=documents, questions=(question,), expected_answers=(expected,))


def _documents(row: _Cells) -> tuple[tuple[DocumentSpec, ...], tuple[str, ...]]:
    """The documents, and the ids of those that support the answer: all, unless some are marked."""
    found = [_listed_document(row, item) for item in row.items("documents")]
    if row.text("context"):
        if found:
            raise row.error("the row has both context and documents; keep one")
        found = [(_document(row.text("title"), row.text("context")), None)]
    if not found:
        raise row.error("the row has neither context nor documents")
    marked = any(flag is not None for _, flag in found)
    supporting = {document.source_id for document, flag in found if flag or not marked}
    documents = {document.source_id: document for document, _ in found}
    return tuple(documents[key] for key in sorted(documents)), tuple(sorted(supporting))


def _listed_document(row: _Cells, item: Any) -> tuple[DocumentSpec, bool | None]:
    values = item if isinstance(item, dict) else {row.names["content"]: item}
    values = {column_key(str(key)): value for key, value in values.items()}
    cells = _Cells(values, row.names, row.path, row.line)
    if not cells.text("content"):
        raise row.error(f"a document has no {row.names['content']}; it has: {', '.join(values)}")
    flag = cells.text("supporting").lower()
    if flag and flag not in _FLAGS:
        raise row.error(f"{row.names['supporting']} must be true or false, not {flag[:60]!r}")
    return _document(cells.text("title"), cells.text("content")), _FLAGS.get(flag)


def _document(title: str, content: str) -> DocumentSpec:
    # The id, and so the order, follows from the text: a place in the list may betray the key.
    code = hashlib.sha256(f"{title}\0{content}".encode()).hexdigest()[:10]
    return DocumentSpec(source_id=f"KB-{{{{RUN}}}}-{code}", title=title, content=content)
