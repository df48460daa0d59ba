"""`all_of` and `tolerance`, from the case file to the fixture."""

import pytest

from brainsweep.cases.fixtures.skeleton import read_spec
from brainsweep.errors import FixtureError, InputError
from brainsweep.records.case import Case
from support.fixtures import fixture_of
from support.loading import load

CASE = """\
test_id: T-1
fixture:
  documents: [{source_id: A, content: "The crew is <NAME_A> and Robert, in boat 007."}]
  questions: ["Who sails, and in what?"]
  expected_answers:
    - question_index: 0
      required_label: DIRECT
      %s
"""


def test_parts_and_a_tolerance_reach_the_fixture_and_survive_storing(tmp_path):
    key = "correct_answer: {all_of: [<NAME_A>, [Robert, Bob], 007]}\n      tolerance: 2 %"
    case = load(tmp_path, CASE % key)

    [expected] = fixture_of(Case.model_validate_json(case.model_dump_json())).expected

    assert expected.parts[1:] == (("Robert", "Bob"), ("007",))
    assert expected.answers == (f"{expected.parts[0][0]}; Robert; 007",)
    assert expected.tolerance == "2%"


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("correct_answer: {all_of: []}", "all_of must not be empty"),
        ("correct_answer: {all_of: [Robert, []]}", "must not be empty"),
        ("correct_answer: {allof: [Robert]}", "did you mean 'all_of'"),
        ("correct_answer: 7\n      tolerance: -1", "tolerance: must be a number"),
        ("correct_answer: 7\n      tolerance: near", "tolerance: must be a number"),
    ],
)
def test_a_faulty_key_is_named(tmp_path, key, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, CASE % key)


def test_each_direct_part_must_be_stated(tmp_path):
    with pytest.raises((FixtureError, InputError), match="'Alice' is DIRECT"):
        fixture_of(load(tmp_path, CASE % "correct_answer: {all_of: [Robert, Alice]}"))


def test_a_generator_may_write_them():
    key = {"correct_answer": {"all_of": [1, ["b", "c"]]}, "tolerance": 0.5}
    [read] = read_spec(
        {"documents": [], "questions": [], "expected_answers": [key]}
    ).expected_answers

    assert (read.accepted, read.tolerance) == (("1", "b", "c"), "0.5")
