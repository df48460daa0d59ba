"""One workload in brainsweep, Inspect AI and pydantic-evals: `make bench`.

A trial is four calls to an instant endpoint (generator, two executor turns, judge) and one fetch.
Start-up is what a run of one trial costs; the cost per trial is what each further trial adds.
CPU time is that of every process of the tool, and none of the endpoint's.
"""

import argparse
import functools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.command import benchmark, say, start_up
from benchmarks.harness.runs import CONCURRENCY, PEERS, Run, run_brainsweep, run_peer

PEER_PINS = Path(__file__).parents[1] / "requirements" / "peers.txt"


@dataclass(frozen=True)
class Line:
    """Seconds as a straight line over the number of trials."""

    start_up: float
    per_trial: float

    @classmethod
    def through(cls, one_trial: float, trials: int, total: float) -> "Line":
        return cls(one_trial, (total - one_trial) / (trials - 1))

    def at(self, trials: int) -> float:
        return self.start_up + self.per_trial * (trials - 1)


@dataclass(frozen=True)
class Result:
    trials: int
    cpu: Line
    wall: Line
    bytes_per_trial: float


def break_even(ours: Line, theirs: Line) -> int | None:
    """The number of trials from which ours costs no more, if there is one."""
    if ours.per_trial >= theirs.per_trial:
        return None
    behind = max(0.0, ours.start_up - theirs.start_up)
    return 1 + math.ceil(behind / (theirs.per_trial - ours.per_trial))


def measure_tool(name: str, run: Callable[[int], Run], trials: int, repeats: int) -> Result:
    wall, cpu = start_up(lambda: run(1), repeats)
    say(f"\n{name}\n  start-up: {wall:.1f} s, {cpu:.1f} s of CPU")
    full = run(trials)
    result = Result(
        trials,
        Line.through(cpu, trials, full.cost.cpu_s),
        Line.through(wall, trials, full.cost.wall_s),
        full.stored_bytes / trials,
    )
    say(
        f"  {trials:,} trials, all passed: {full.cost.wall_s:.1f} s, "
        f"{full.cost.cpu_s:.1f} s of CPU\n"
        f"  per trial: {result.wall.per_trial * 1000:.2f} ms, "
        f"{result.cpu.per_trial * 1000:.2f} ms of CPU, {result.bytes_per_trial:,.0f} bytes stored"
    )
    return result


def compare(ours: Result, theirs: Result) -> None:
    trials = ours.trials
    if min(line.per_trial for line in (ours.cpu, ours.wall, theirs.cpu, theirs.wall)) <= 0:
        say("  Too few trials to tell their cost from the spread of start-up.")
        return
    how = "" if theirs.trials == trials else f", extrapolated from {theirs.trials:,}"
    say(
        "  against brainsweep: "
        f"{theirs.cpu.per_trial / ours.cpu.per_trial:.1f}x the CPU per trial, "
        f"{theirs.bytes_per_trial / ours.bytes_per_trial:.1f}x the bytes, "
        f"{theirs.wall.at(trials) / ours.wall.at(trials):.1f}x the time for {trials:,} trials "
        f"({theirs.wall.at(trials):.1f} s{how})"
    )
    for what, size in (
        ("time", break_even(ours.wall, theirs.wall)),
        ("CPU", break_even(ours.cpu, theirs.cpu)),
    ):
        say(f"  brainsweep takes less {what} " + (f"from {size:,} trials" if size else "never"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--peer-trials", type=int, help="fewer for the peers, to save time")
    parser.add_argument("--repeats", type=int, default=3, help="one-trial runs to take a median of")
    parser.add_argument("--concurrency", type=int, default=CONCURRENCY)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    peer_trials = options.peer_trials or options.trials
    if min(options.trials, peer_trials) < 2 or options.repeats < 1:
        parser.error("at least 2 trials and 1 repeat are needed")

    with benchmark():
        say(", ".join(re.findall(r"(?m)^(?:inspect-ai|pydantic-evals)=.+", PEER_PINS.read_text())))
        run = functools.partial(run_brainsweep, concurrency=options.concurrency)
        ours = measure_tool("brainsweep", run, options.trials, options.repeats)
        for name in options.peers:
            run = functools.partial(run_peer, name, concurrency=options.concurrency)
            compare(ours, measure_tool(name, run, peer_trials, options.repeats))


if __name__ == "__main__":
    main()
