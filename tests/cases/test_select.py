import pytest

from support.loading import CASE, prepare, put, refusal


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    put(folder / "a.yaml", CASE + "tags: [easy, fetch]\nseverity: high\n")
    put(folder / "b.yaml", CASE.replace("T-1", "T-2").replace("retrieval", "noise") + "tags: easy")
    put(folder / "c.yaml", "test_id: Q\ndataset: rows.csv\n")
    put(folder / "rows.csv", "id,question,answer,context\nx,Who?,Ann,Ann.\n[y],Who?,Bo,Bo.\n")
    return folder


@pytest.mark.parametrize(
    ("selectors", "ids"),
    [
        ({"category": "Noise"}, ["T-2"]),
        ({"category": ["noise", "retrieval"]}, ["T-1", "T-2"]),
        ({"tag": "easy", "severity": "high"}, ["T-1"]),
        ({"case": "t-*"}, ["T-1", "T-2"]),
        ({"case": "Q"}, ["Q/x", "Q/[y]"]),
        ({"case": "Q/[y]"}, ["Q/[y]"]),
    ],
)
def test_a_case_must_match_a_value_of_each_selector(folder, selectors, ids):
    cases = prepare(folder, **selectors).cases
    assert [case.test_id for case in cases] == ids
    assert cases[0].text


def test_a_value_that_matches_nothing_is_refused_even_beside_one_that_does(folder):
    message = refusal(prepare, folder, tag=["easy", "hrad"])
    assert message == "no case matches --tag hrad; the cases have: easy, fetch"


def test_selectors_that_leave_nothing_are_refused(folder):
    message = refusal(prepare, folder, category="noise", tag="fetch")
    assert message.startswith("no case matches all of --category noise --tag fetch")
