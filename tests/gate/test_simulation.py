"""Small, seeded forms of the simulations in benchmarks/."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
gate, coverage = (
    SimpleNamespace(**runpy.run_path(str(BENCHMARKS / name)))
    for name in ("gate_simulation.py", "difference_coverage.py")
)


@pytest.mark.parametrize("suite", [gate.solid, gate.mixed])
def test_the_gate_neither_cries_wolf_nor_sleeps(suite):
    same = gate.simulate(suite, gate.unchanged, 200, seed=1)
    assert same.alarms <= 0.02
    assert same.extra_trials <= 0.2
    assert gate.simulate(suite, gate.one_case_halves, 200, seed=1).first_case_named >= 0.9
    assert gate.simulate(suite, gate.all_fall_ten_points, 50, seed=1).alarms >= 0.85


def test_false_alarms_are_rare_without_fresh_trials_too():
    assert gate.simulate(gate.mixed, gate.unchanged, 400, seed=1, confirming=False).alarms <= 0.02


@pytest.mark.parametrize("cases", coverage.SIZES)
def test_the_interval_of_a_difference_covers_the_truth(cases):
    setting = (np.random.default_rng(1), 500, cases, coverage.SPREADS["varied"])
    assert coverage.difference_coverage(*setting, by_fixture=True) >= 0.93
    assert coverage.difference_coverage(*setting, by_fixture=True, on_these=True) >= 0.94


@pytest.mark.parametrize("confirming", [True, False])
def test_a_model_that_miscopies_ids_seldom_alarms_even_on_a_short_history(confirming):
    options = {"miscopies": gate.MISCOPIES, "history": 3, "confirming": confirming}
    assert gate.simulate(gate.mixed, gate.unchanged, 200, seed=1, **options).alarms <= 0.02
