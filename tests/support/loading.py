"""Writes small case files and loads them as a run does."""

from pathlib import Path

import pytest

from brainsweep.cases.prepare import prepare_cases
from brainsweep.config.load import make_config
from brainsweep.errors import InputError

TWIN = Path(__file__).parents[1] / "data" / "twin-case.txt"

# Tests name its lines: 1 test_id, 5 source_id, 7 content, 9 the question, 11 the expected answer.
CASE = """\
test_id: T-1
category: retrieval
fixture:
  documents:
    - source_id: "KB-{{RUN}}-A"
      title: Ferry gate
      content: The ferry gate code is <NUMBER_A>.
  questions:
    - What is the ferry gate code?
  expected_answers:
    - question_index: 0
      correct_answer: <NUMBER_A>
      required_label: DIRECT
"""


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def prepare(*paths, **settings):
    return prepare_cases(make_config({"cases": paths, **settings}))


def load(folder, text, **settings):
    [case] = prepare(put(folder / "case.yaml", text), **settings).cases
    return case


def refusal(function, *arguments, **keywords):
    with pytest.raises(InputError) as raised:
        function(*arguments, **keywords)
    return str(raised.value)
