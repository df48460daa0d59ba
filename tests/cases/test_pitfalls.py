"""Mistakes that leave a case valid are found before money is spent."""

import warnings

import pytest

from brainsweep.cases.fingerprint import fingerprint
from brainsweep.errors import InputWarning
from support.fixtures import fixture_of, make_case
from support.loading import CASE, TWIN, load, prepare, put, refusal
from support.no_engines import brainsweep

BASE = CASE.replace("      required_label: DIRECT\n", "")
ANSWER, QUESTION = "correct_answer: <NUMBER_A>", "the ferry gate code?"


def warned(function, *arguments):
    with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
        function(*arguments)
    return [str(one.message) for one in caught if one.category is InputWarning]


@pytest.mark.parametrize(
    ("old", "new", "line", "fix"),
    [
        *(
            (ANSWER, f"correct_answer: {text}", 12, "write null")
            for text in ("None", "N/A", "n.a.", '"null"', "Unknown", "'-'", "Not in the documents")
        ),
        (ANSWER, "correct_answer: <NUMBER_B>", 12, "no model can give it"),
        (ANSWER, "correct_answer: <NUMBER_*>", 12, "no model can give it"),
        (ANSWER, "correct_answer: <SUM>\nvalues: {SUM: NUMBER_B + NUMBER_C}", 12, "no model can"),
        (ANSWER, f"{ANSWER}\n      decoys: [<NUMBER_B>]", 13, "tempts no model"),
        (QUESTION, "the code at <COMPANY_B>?", 9, "which no document names"),
        *(
            ("is <NUMBER_A>.", f"is <NUMBER_A>, once {text}.", 7, "write <NUMBER_B>")
            for text in (
                "{NUMBER_B}",
                "${NUMBER_B}",
                "<number_b>",
                "[NUMBER_B]",
                "< NUMBER_B >",
                "<NUMBER-B>",
                "NUMBER_B",
            )
        ),
        ("KB-{{RUN}}-A", "KB-{RUN}-A", 5, "write {{RUN}}"),
    ],
)
def test_each_mistake_is_named_with_its_line_and_its_fix(tmp_path, old, new, line, fix):
    (warning,) = warned(load, tmp_path, BASE.replace(old, new))
    assert f"case.yaml:{line}: " in warning and fix in warning


@pytest.mark.parametrize(
    "changes",
    [
        {ANSWER: "correct_answer: null", QUESTION: "the code at <COMPANY_B>?"},
        {
            ANSWER: "correct_answer: <SUM>\nvalues: {SUM: NUMBER_A + NUMBER_B}",
            QUESTION: "it plus <NUMBER_B>?",
        },
        {ANSWER: f"{ANSWER}\n      decoys: [<NUMBER_B>]", QUESTION: "it, not <NUMBER_B>?"},
        {ANSWER: "correct_answer: <COUNT>\nvalues: {COUNT: '1'}"},
        {"is <NUMBER_A>.": "is <NUMBER_A>, and costs $<NUMBER_B>."},
        {"is <NUMBER_A>.": "is <NUMBER_A> (number 3) [date], <name_x>Bo</name_x>, MAX_SIZE."},
        {
            ANSWER: 'correct_answer: none\n      required_source_ids: "KB-{{RUN}}-A"',
            "<NUMBER_A>.": "none.",
        },
    ],
)
def test_what_is_meant_gives_no_warning(tmp_path, changes):
    text = BASE
    for old, new in changes.items():
        text = text.replace(old, new)
    assert warned(load, tmp_path, text) == []


def test_the_built_in_cases_and_the_twin_give_no_warning():
    assert warned(prepare) == warned(prepare, TWIN) == []


def test_the_reference_case_gives_no_warning(shared):
    assert warned(prepare, shared / "cases" / "ISO-005.txt") == []


@pytest.mark.filterwarnings("ignore::brainsweep.errors.InputWarning")
def test_strict_fails_on_a_warning_and_plain_check_counts_it(tmp_path):
    put(tmp_path / "a.yaml", BASE.replace(ANSWER, "correct_answer: N/A"))
    assert "Valid, with 1 warning" in brainsweep("check", "a.yaml", cwd=tmp_path).stdout
    assert brainsweep("check", "a.yaml", "--strict", cwd=tmp_path).returncode == 2


def test_every_bad_file_is_reported(tmp_path):
    put(tmp_path / "a.yaml", "test_id: [")
    put(tmp_path / "b.yaml", CASE.replace("is <NUMBER_A>", "is <NUMBR_A>"))
    put(tmp_path / "c.yaml", "test_id: C\ndataset: none.csv")
    put(tmp_path / "d.yaml", CASE.replace("T-1", "T-2"))
    message = refusal(prepare, tmp_path)
    assert [name for name in "abcd" if f"{name}.yaml:" in message] == ["a", "b", "c"]


def test_the_order_gives_a_question_index_that_is_left_out(tmp_path):
    shorter = load(tmp_path, CASE.replace("question_index: 0\n      ", ""))
    assert fingerprint(shorter, {}) == fingerprint(load(tmp_path, CASE), {})


def test_try_finds_the_configs_own_case_and_still_a_built_in_one(tmp_path):
    put(tmp_path / "cases" / "mine.yaml", CASE)
    put(tmp_path / "brainsweep.yaml", "cases: [cases]")
    assert "ferry gate code" in brainsweep("try", "t-1", cwd=tmp_path).stdout
    assert "RET-001" in brainsweep("try", "RET-001", cwd=tmp_path).stdout
    assert "the cases have: T-1" in brainsweep("try", "T-9", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("0.1 + 0.2", "0.3"),
        ("4821 * 0.15", "723.15"),
        ("round(1000 / 3, 2)", "333.33"),
        ("round(2.5)", "3"),
        ("round(10 / 4, 2)", "2.50"),
        ("1000 / 10", "100"),
        ("grouped(1234.5, '.')", "1.234,5"),
    ],
)
def test_values_compute_decimals_as_a_person_would(expression, text):
    case = make_case("<WORD_A> costs <X>", values={"X": expression})
    assert fixture_of(case).documents[0].content.endswith(f" {text}")


@pytest.mark.parametrize(("expression", "cause"), [("1 / 3", "write round"), ("1 / 0", "by zero")])
def test_a_decimal_with_no_end_is_refused(tmp_path, expression, cause):
    text = CASE.replace("is <NUMBER_A>.", "is <NUMBER_A> <X>.") + f"values: {{X: {expression}}}"
    assert cause in refusal(load, tmp_path, text)
