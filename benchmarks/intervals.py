"""How often the 95% interval of `model_scores` holds the true rate, by a seeded simulation.

    python -m benchmarks.intervals [--draws 4000]

Each draw takes a true rate uniformly from 0 to 1, takes each case's own rate from a beta
distribution with that mean, and plays 5 repetitions of each case. With one case the truth is that
case's own rate. The trials then go through the real views.
"""

import argparse
import tempfile

import numpy as np
from numpy.typing import NDArray

from brainsweep.storage.store import open_store

REPETITIONS = 5
# The beta distribution's concentration: the lower, the more the cases differ.
SPREADS = {"alike": 1000, "unequal": 2, "nearly all or nothing": 0.3}
SUITES = {
    "any rate": lambda chance, size: chance.uniform(size=size),
    "all pass": lambda chance, size: np.ones(size),
    "all fail": lambda chance, size: np.zeros(size),
    "each passes or fails": lambda chance, size: chance.integers(2, size=size).astype(float),
    "the same, 2% lapses": lambda chance, size: 0.98 * chance.integers(2, size=size),
    "all pass, 2% lapses": lambda chance, size: np.full(size, 0.98),
}
_STAND_INS = {
    "cases": f"SELECT DISTINCT run_id, case_id, ['m'] AS models, 'all' AS category, "
    f"{REPETITIONS} AS repetitions FROM drawn",
    "trials": "SELECT run_id, case_id, 'm' AS model, status FROM drawn",
}


def intervals(statuses: NDArray[np.int64], prefix: str = "") -> NDArray[np.float64]:
    """Low and high for each draw, from draws x cases x repetitions of 0 fail, 1 pass, 2 error."""
    with tempfile.TemporaryDirectory() as folder, open_store(folder).database() as database:
        database.rows(
            f"""CREATE TABLE drawn AS SELECT
                (n // {statuses[0].size})::VARCHAR AS run_id,
                (n % {statuses[0].size} // {REPETITIONS})::VARCHAR AS case_id,
                ['failed', 'passed', 'error'][digit::INT + 1] AS status
            FROM (SELECT unnest(string_split($1, '')) AS digit, unnest(range(len($1))) AS n)""",
            ["".join(map(str, statuses.ravel().tolist()))],
        )
        # Only the files are left out: writing millions of trials would take minutes.
        for table, rows in _STAND_INS.items():
            database.rows(f"CREATE TABLE drawn_{table} AS FROM stored.{table}")
            database.rows(f"INSERT INTO drawn_{table} BY NAME {rows}")
            database.rows(f"CREATE OR REPLACE VIEW stored.{table} AS FROM drawn_{table}")
        scores = database.rows(
            f"SELECT {prefix}ci_low, {prefix}ci_high FROM model_scores ORDER BY run_id::INT"
        )
    return np.array([tuple(score.values()) for score in scores], dtype=float)


def simulate(draws: int, cases: int, spread: float, errors: float = 0) -> tuple[float, float]:
    """The share of intervals that hold the truth, and their mean width."""
    chance = np.random.default_rng([cases, round(10 * spread), round(100 * errors)])
    means = chance.uniform(size=(draws, 1))
    rates = chance.beta(means * spread, (1 - means) * spread, (draws, cases))
    shape = (draws, cases, REPETITIONS)
    passed = chance.uniform(size=shape) < rates[..., None]
    low, high = intervals(np.where(chance.uniform(size=shape) < errors, 2, passed)).T
    truths = (rates if cases == 1 else means)[:, 0]
    return float(np.mean((low <= truths) & (truths <= high))), float(np.nanmean(high - low))


def simulate_suite(draws: int, cases: int, kind: str) -> tuple[float, float]:
    """The same for the interval on these cases, whose truth is the mean of their own rates."""
    chance = np.random.default_rng([cases, len(kind)])
    rates = SUITES[kind](chance, (draws, cases))
    passed = chance.uniform(size=(draws, cases, REPETITIONS)) < rates[..., None]
    low, high = intervals(passed.astype(np.int64), "suite_").T
    truths = rates.mean(axis=1)
    held = (low - 1e-12 <= truths) & (truths <= high + 1e-12)
    return float(np.mean(held)), float(np.mean(high - low))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=4000)
    draws = parser.parse_args().draws
    settings = {name: (spread, 0.0) for name, spread in SPREADS.items()}
    settings["unequal, 20% errors"] = (SPREADS["unequal"], 0.2)
    print(f"{'coverage (mean width)':24}" + "".join(f"{n:>10} cases" for n in (1, 5, 50)))
    for name, setting in settings.items():
        cells = (simulate(draws, cases, *setting) for cases in (1, 5, 50))
        print(f"{name:24}" + "".join(f"{share:9.1%} ({width:.2f})" for share, width in cells))
    print("on these cases")
    for name in SUITES:
        cells = (simulate_suite(draws, cases, name) for cases in (1, 5, 50))
        print(f"{name:24}" + "".join(f"{share:9.1%} ({width:.2f})" for share, width in cells))


if __name__ == "__main__":
    main()
