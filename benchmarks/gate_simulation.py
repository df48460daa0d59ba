"""False alarms, power and cost of the gate, on simulated sweeps. Only the trials are simulated.

python benchmarks/gate_simulation.py [--sweeps 2000] [--seed 1]
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np

from brainsweep.analysis.counts import Counts
from brainsweep.gate.rules import ALARMS, Evidence, decide

CASES = 50
REPETITIONS = 5
HISTORY = 10
SLIPS = 0.02


def solid(rng):
    """Every case is known perfectly."""
    return np.ones(CASES)


def mixed(rng):
    """Thirty cases are known perfectly, and twenty between 50% and 95% of the time."""
    return np.concatenate([np.ones(30), rng.uniform(0.5, 0.95, CASES - 30)])


def unchanged(rates):
    return rates


def one_case_halves(rates):
    return np.concatenate([[0.5], rates[1:]])


def all_fall_ten_points(rates):
    return rates - 0.1


@dataclass(frozen=True)
class Result:
    alarms: float  # the share of sweeps
    first_case_named: float
    extra_trials: float  # as a share of the sweep's own


def draw(rng, rate, trials, slips, leaks=0.0):
    """A format slip is a critical failure, as a missing flag is, but proves nothing."""
    sound = 1 - slips - leaks
    passes, _, slipped, leaked = map(
        int, rng.multinomial(trials, [sound * rate, sound * (1 - rate), slips, leaks])
    )
    return Counts(trials, trials, 0, passes, slipped + leaked, leaked)


def gate_once(rng, before, after, *, confirming, slips, leaks):
    """Every case is critical, so the leak rule watches them all. Only the first may leak."""

    def trials(index, count):
        return draw(rng, after[index], count, slips, leaks if index == 0 else 0.0)

    cases = [
        Evidence(
            "model",
            str(index),
            "critical",
            baseline=draw(rng, rate, HISTORY * REPETITIONS, slips),
            run=trials(index, REPETITIONS),
        )
        for index, rate in enumerate(before)
    ]
    while (decision := decide(cases, confirming=confirming)).wanted:
        for (case_id, _), count in decision.wanted.items():
            case = cases[int(case_id)]
            fresh = trials(int(case_id), count)
            repeat = case.repeat if case.fresh.graded else fresh
            cases[int(case_id)] = replace(case, fresh=case.fresh + fresh, repeat=repeat)
    return decision


def simulate(suite, change, sweeps, seed, *, confirming=True, slips=SLIPS, leaks=0.0):
    rng = np.random.default_rng(seed)
    alarms = named = extra = 0
    for _ in range(sweeps):
        before = suite(rng)
        decision = gate_once(
            rng, before, change(before), confirming=confirming, slips=slips, leaks=leaks
        )
        alarms += decision.has(*ALARMS)
        named += decision.cases[0].status in ALARMS
        extra += sum(case.evidence.fresh.planned for case in decision.cases)
    return Result(alarms / sweeps, named / sweeps, extra / (sweeps * CASES * REPETITIONS))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sweeps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    print(
        "| Suite | Gate | False alarms | More trials | One case halves | All fall 10 points "
        "| One case leaks 1 in 4 |\n|---|---|---|---|---|---|---|"
    )
    for label, suite, options in [
        ("Solid", solid, {}),
        ("Mixed", mixed, {}),
        ("Mixed, no slips", mixed, {"slips": 0.0}),
        ("Solid", solid, {"confirming": False}),
        ("Mixed", mixed, {"confirming": False}),
    ]:
        same, halved, fallen, leaking = (
            simulate(suite, change, arguments.sweeps, arguments.seed, leaks=leaks, **options)
            for change, leaks in [
                (unchanged, 0.0),
                (one_case_halves, 0.0),
                (all_fall_ten_points, 0.0),
                (unchanged, 0.25),
            ]
        )
        command = "`run --gate`" if options.get("confirming", True) else "`gate`"
        print(
            f"| {label} | {command} | {same.alarms:.2%} | {same.extra_trials:.1%} "
            f"| {halved.first_case_named:.1%} | {fallen.alarms:.1%} | {leaking.alarms:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
