"""`brainsweep compare`."""

import json
from pathlib import Path

import pytest

from brainsweep.errors import InputError, StoreError
from support.gating import GOOD, add_sweeps, invoke
from support.history import add_run


def compare(*arguments):
    result = invoke("compare", *arguments, "--json")
    (found,) = json.loads(result.stdout)["comparisons"]
    assert result.exit_code == (3 if found["verdict"] == "undecided" else 0)
    return found


def test_equal_models_show_no_detectable_difference_and_an_interval_with_width(store):
    add_run(store, {"a": GOOD, "b": GOOD})
    found = compare("a", "b")
    assert found["ci_low"] < found["difference"] == 0 < found["ci_high"]
    assert "no detectable difference" in invoke("compare", "a", "b").stdout


def test_a_worse_model_is_seen_even_on_one_case_of_an_older_run(store):
    plan = add_run(store, {"a": {"A": "PPPPP"}, "b": {"A": "FFFFF"}})
    add_run(store, {"a": GOOD})
    found = compare("a", "b")
    assert (found["verdict"], found["difference"]) == ("a_better", -1)
    assert compare("b", "a", "--run", plan.run_id)["verdict"] == "b_better"


def test_a_damaged_plan_stops_only_a_comparison_that_could_be_of_its_run(store):
    for run_id, models in {"r1": "ab", "r2": "ab", "r3": "ac"}.items():
        add_run(store, {model: {"A": "P"} for model in models}, run_id=run_id)
    (plan,) = Path(store.location).glob("runs/run_id=r2/*")
    plan.write_bytes(b"rotten")
    assert compare("r1", "r3")["b"]["run_id"] == compare("a", "c")["b"]["run_id"] == "r3"
    with pytest.raises(StoreError, match=plan.name):
        compare("a", "b")


def test_each_case_weighs_the_same(store):
    add_run(store, {"a": {"A": "P" * 20, "B": "FF"}, "b": {"A": "P" * 20, "B": "PP"}})
    assert compare("a", "b")["difference"] == 0.5


def test_cases_that_moved_are_listed_and_those_beyond_chance_are_named(store):
    add_run(store, {"a": GOOD, "b": GOOD | {"A": "PPFPP", "B": "FFFFF"}})
    found = compare("a", "b")
    moved = [(case["case_id"], case["rate_b"], case["beyond_chance"]) for case in found["moved"]]
    assert moved == [("B", 0, True), ("A", 0.8, False)]
    assert found["headline"].endswith("Beyond chance in 1 case: B.")


def test_a_model_gains_nothing_by_erring_on_the_fixtures_that_are_hard(store):
    add_run(store, {"a": {"A": "PPPFFF"}, "b": {"A": "PPPEEE"}})
    found = compare("a", "b")
    assert (found["a"]["rate"], found["b"]["rate"], found["b"]["errors"]) == (1, 1, 3)
    assert (found["worst_difference"], found["best_difference"]) == (0, 0.5)
    assert "in what both sides graded" in found["headline"]


def test_a_lead_that_errors_could_reverse_is_undecided(store):
    add_run(store, {"a": {"A": "F" * 6 + "P" * 9}, "b": {"A": "P" * 6 + "E" * 9}})
    found = compare("a", "b")
    assert (found["verdict"], found["ci_low"] > 0) == ("undecided", True)


def test_with_nothing_graded_by_both_there_is_no_figure(store):
    add_run(store, {"a": {"A": "PE"}, "b": {"A": "EP"}})
    found = compare("a", "b")
    assert (found["verdict"], found["difference"]) == ("undecided", None)
    assert "nothing that both sides" in invoke("compare", "a", "b").stdout


def test_two_runs_are_paired_on_the_cases_that_are_the_same_in_both(store):
    old = add_sweeps(store, {"OLD": "FFFFF"})
    new = add_sweeps(
        store,
        {"A": "FFFFF", "B": "PPPPPPPPFF"},
        model="openai/next",
        fingerprints={"A": "edited"},
        judge_fingerprint="another",
    )
    found = compare(old.run_id, new.run_id)
    assert (found["paired_by"], found["cases"]) == ("case", 5)
    assert found["difference"] == pytest.approx(-0.04)
    assert found["notes"] == [
        "The runs have different judges, so a difference may be the judge's doing.",
        "Edited between the runs, and left out: A.",
        "Only in A, and left out: OLD.",
    ]


def test_sides_that_cannot_be_compared_are_refused(store):
    one = add_run(store, {"a": GOOD, "b": GOOD}).run_id
    other = add_run(store, {"c": GOOD}).run_id
    for arguments, cause in [
        (["a", "a"], "both sides"),
        ([one, one], "both sides"),
        (["a", "c"], "no run has both"),
        (["a", "typo"], "has a, b"),
        (["a", "c", "--run", one], "no model 'c'"),
        ([one, other], "share no model"),
        (["x", "y"], "no run 'x'"),
    ]:
        with pytest.raises(InputError, match=cause):
            invoke("compare", *arguments)


def test_a_rate_and_its_counts_cover_the_same_trials(store):
    old = add_sweeps(store, suite={"A": "PPPPP", "B": "PPPPP"})
    new = add_sweeps(store, suite={"A": "PPPPP", "B": "PPPPP", "NEW": "FFFFF"})
    side = compare(old.run_id, new.run_id)["b"]
    assert (side["rate"], side["passes"], side["graded"], side["planned"]) == (1, 10, 10, 10)
    assert (
        "15"
        not in invoke("compare", old.run_id, new.run_id)
        .stdout.replace(new.run_id, "")
        .replace(old.run_id, "")
        .split("Passed")[1]
    )
