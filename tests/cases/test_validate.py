import json

import pytest

from brainsweep.cases.fixtures.validate import parse_fixture
from brainsweep.errors import FixtureError
from brainsweep.models.json_in_text import final_object
from support.fixtures import SOURCE, TOKEN, fixture_of, make_case
from support.loading import TWIN, prepare

ID = f"KB-{TOKEN}-TWIN-001-A-v1"
TWO = [{"source_id": SOURCE, "content": "<WORD_A>"}, {"source_id": "B", "content": "Nothing."}]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"num_documents": 2}, "num_documents is 2, but the fixture has 1"),
        ({"num_questions": 3}, "num_questions is 3"),
        ({"question": " "}, "question is missing or empty"),
        ({"key": {"question_index": 1}}, "counted from 0"),
        ({"documents": [TWO[0], TWO[0]]}, "two documents have the source_id"),
        ({"documents": [{"source_id": "A\nB", "content": "x"}]}, "one line"),
        ({"content": " "}, "has no content"),
        ({"key": {"required_source_ids": "KB-9"}}, "'KB-9': no document has that id"),
        ({"key": {"any_source_ids": "KB-9"}}, "'KB-9': no document has that id"),
        ({"content": "It is <ANIMAL_A>."}, "unknown placeholder <ANIMAL_A>"),
        ({"content": "<COLOUR>", "key": {"correct_answer": "<COLOUR>"}}, "nothing has filled"),
        ({"content": "It is <WORD_B>."}, "DIRECT but is not stated in any document"),
        ({"content": "It is <WORD_A>s."}, "DIRECT but is not stated"),
        ({"documents": TWO, "key": {"required_source_ids": "B"}}, "is not stated in B"),
        ({"question": "Is it <WORD_A>?"}, "the question gives away"),
        ({"question": "<WORD_A>?", "key": {"required_label": None}}, "the question gives away"),
        ({"documents": [{"source_id": "K-<WORD_A>", "content": "<WORD_A>"}]}, "source_id .* gives"),
        ({"key": {"decoys": "<WORD_A>"}}, "holds its own decoy"),
        (
            {
                "execution_instructions": "Say Lisbon.",
                "key": {"correct_answer": "lisbon", "required_label": "INFERRED"},
            },
            "execution_instructions give away 'lisbon'",
        ),
    ],
)
def test_an_unfair_fixture_is_refused(fields, cause):
    with pytest.raises(FixtureError, match=cause):
        fixture_of(make_case(**fields))


@pytest.mark.parametrize(
    "fields",
    [
        {"question": "<WORD_A> or <WORD_B>?", "key": {"required_label": "INFERRED"}},
        {"question": "<WORD_A>/<WORD_B>?", "key": {"required_label": None, "decoys": "<WORD_B>"}},
        {"content": "Take 2.", "key": {"correct_answer": "2"}, "execution_instructions": "Step 2"},
        {"content": "It costs 1,200.", "key": {"correct_answer": "1200"}},
    ],
)
def test_choices_and_ordinary_words_give_nothing_away(fields):
    assert fixture_of(make_case(**fields)).expected[0].answers


@pytest.fixture(scope="module")
def twin():
    return prepare(TWIN).cases[0]


def generated(case, word="vorplenik", document=None, **key):
    """What an obedient generator would send, read as a model's reply is, and then changed."""
    text = case.setup_instructions.replace("{{RUN}}", TOKEN).replace("{{REP}}", "1")
    raw = final_object(text.replace("<WORD_A>", word))
    raw["documents"][0].update(document or {})
    raw["expected_answers"][0].update(key)
    return raw


def parse(raw, case):
    return parse_fixture(raw, case, token=TOKEN, repetition=1)


def test_a_models_fixture_is_read(twin):
    fixture = parse(generated(twin, required_label="direct", must_refuse="false"), twin)
    [key] = fixture.expected
    assert (key.answers, key.labels, key.source_ids) == (("vorplenik",), ("DIRECT",), (ID,))
    assert (fixture.token, fixture.case_id, key.must_refuse) == (TOKEN, "TWIN-001", False)


def test_a_models_fixture_can_name_no_file(twin):
    [document] = parse(generated(twin, document={"file": "a.txt", "data": "eA=="}), twin).documents
    assert (document.content, document.data) == (
        "Tonight the harbour watchword is vorplenik.",
        None,
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"word": "<WORD_A>"}, "placeholder <WORD_A> is still there"),
        ({"word": "WORD_A"}, "placeholder WORD_A is still there"),
        ({"word": "<your word>"}, "nothing has filled"),
        ({"document": {"title": "{{RUN}}"}}, "placeholder {{RUN}} is still there"),
        ({"word": "Skarnit"}, "'skarnit' is copied from the instructions"),
        ({"document": {"title": "plovique"}}, "'plovique' is copied"),
        ({"word": "watchword"}, "'watchword' is copied"),
        ({"correct_answer": "another"}, "is not stated"),
        ({"correct_answer": None}, "needs an answer, not a refusal"),
        ({"must_refuse": True}, "needs an answer, not a refusal"),
        ({"required_label": "INFERRED"}, "required_label must be DIRECT"),
        ({"required_label": ["DIRECT", "UNCERTAIN"]}, "required_label must be DIRECT"),
        ({"required_label": "SURE"}, r"expected_answers\.0\.required_label"),
        ({"required_source_ids": []}, "required_source_ids must hold"),
        ({"document": {"source_id": "A"}, "required_source_ids": "A"}, f"no document .*{ID}"),
        ({"document": {"content": ["x"]}}, r"documents\.0\.content"),
        ({"document": {"source_id": ""}}, "source_id"),
        ({"question_index": -1}, "question_index"),
    ],
)
def test_a_models_bad_fixture_is_refused_with_what_to_mend(twin, changes, cause):
    with pytest.raises(FixtureError, match=cause):
        parse(generated(twin, **changes), twin)


def test_the_reference_cases_example_words_are_refused(shared):
    [case] = prepare(shared / "cases" / "ISO-005.txt").cases
    assert parse(generated(case), case).expected[0].answers == ("vorplenik",)
    for word in case.setup_instructions.partition(")")[0].split('"')[1::2]:
        with pytest.raises(FixtureError, match="is copied"):
            parse(generated(case, word), case)


def test_instructions_in_prose_leave_the_shape_to_the_model():
    case = make_case(fixture=None, setup_instructions='Invent a name, such as "Orbo" or "Tulp".')
    reply = """{"documents": [{"source_id": "a", "content": "NAME weighs 1.10 kg."}],
        "questions": ["Who?", "How heavy?"],
        "expected_answers": [{"answer": "NAME"}, {"correct_answer": 1.10, "source_ids": "a"}]}"""
    first, second = parse(final_object(reply.replace("NAME", "Vesk")), case).expected
    assert (first.answers, second.answers, second.source_ids) == (("Vesk",), ("1.10",), ("a",))
    with pytest.raises(FixtureError, match="'Tulp' is copied"):
        parse(json.loads(reply.replace("NAME", "Tulp")), case)


def test_a_missing_answer_is_not_taken_for_an_unanswerable_question(twin):
    raw = generated(twin)
    del raw["expected_answers"][0]["correct_answer"]
    with pytest.raises(FixtureError, match="correct_answer: Field required"):
        parse(raw, twin)
