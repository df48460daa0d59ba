"""One workload in brainsweep, Inspect AI and pydantic-evals: `make bench`.

A trial is four calls to an instant endpoint (generator, two executor turns, judge) and one fetch.
Start-up is what a run of one trial costs; the cost per trial is what each further trial adds.
CPU time is that of every process of the tool, and none of the endpoint's.

A shared machine's speed can halve from one minute to the next. So the tools take turns, and each
figure is the median of the rounds, with the lowest and the highest.
"""

import argparse
import functools
import math
import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.command import benchmark, say, spread
from benchmarks.harness.measure import BenchmarkError
from benchmarks.harness.runs import CONCURRENCY, PEERS, Run, run_brainsweep, run_peer

OURS = "brainsweep"
PEER_PINS = Path(__file__).parents[1] / "requirements" / "peers.txt"


@dataclass(frozen=True)
class Line:
    """Seconds as a straight line over the number of trials."""

    start_up: float
    per_trial: float

    @classmethod
    def through(cls, one_trial: float, trials: int, total: float) -> "Line":
        return cls(one_trial, (total - one_trial) / (trials - 1))

    @classmethod
    def median(cls, lines: Sequence["Line"]) -> "Line":
        return cls(
            statistics.median(line.start_up for line in lines),
            statistics.median(line.per_trial for line in lines),
        )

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


def measure_tool(run: Callable[[int], Run], trials: int) -> Result:
    one, full = run(1).cost, run(trials)
    cpu = Line.through(one.cpu_s, trials, full.cost.cpu_s)
    wall = Line.through(one.wall_s, trials, full.cost.wall_s)
    if min(cpu.per_trial, wall.per_trial) <= 0:
        raise BenchmarkError(f"{trials:,} trials cost less than the spread of start-up; run more")
    return Result(trials, cpu, wall, full.stored_bytes / trials)


def describe(name: str, rounds: Sequence[Result], trials: int) -> None:
    how = "" if rounds[0].trials == trials else f", extrapolated from {rounds[0].trials:,}"
    say(
        f"\n{name}\n"
        f"  start-up: {spread(one.wall.start_up for one in rounds)} s, "
        f"{spread(one.cpu.start_up for one in rounds)} s of CPU\n"
        f"  per trial: {spread(one.cpu.per_trial * 1000 for one in rounds)} ms of CPU, "
        f"{statistics.median(one.bytes_per_trial for one in rounds):,.0f} bytes stored\n"
        f"  {trials:,} trials: {spread(one.wall.at(trials) for one in rounds)} s{how}"
    )


def compare(ours: Sequence[Result], theirs: Sequence[Result]) -> None:
    def times(figure: Callable[[Result], float]) -> Iterable[float]:
        return (figure(peer) / figure(own) for own, peer in zip(ours, theirs, strict=True))

    trials = ours[0].trials
    say(
        f"  against brainsweep: {spread(times(lambda one: one.cpu.per_trial))} times the CPU per "
        f"trial, {spread(times(lambda one: one.wall.at(trials)))} times the time"
    )
    for what, line in (("time", "wall"), ("CPU", "cpu")):
        size = break_even(
            *(Line.median([getattr(one, line) for one in rounds]) for rounds in (ours, theirs))
        )
        say(f"  brainsweep takes less {what} " + (f"from {size:,} trials" if size else "never"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--peer-trials", type=int, default=500, help="the peers' trials a round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--concurrency", type=int, default=CONCURRENCY)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    if min(options.trials, options.peer_trials) < 2 or options.rounds < 1:
        parser.error("at least 2 trials and 1 round are needed")

    tools = {OURS: functools.partial(run_brainsweep, concurrency=options.concurrency)} | {
        name: functools.partial(run_peer, name, concurrency=options.concurrency)
        for name in options.peers
    }
    results: dict[str, list[Result]] = {name: [] for name in tools}
    with benchmark():
        say(", ".join(re.findall(r"(?m)^(?:inspect-ai|pydantic-evals)=.+", PEER_PINS.read_text())))
        for run in tools.values():
            run(1)  # Fills the caches.
        for number in range(1, options.rounds + 1):
            for name, run in tools.items():
                result = measure_tool(run, options.trials if name == OURS else options.peer_trials)
                results[name].append(result)
                say(f"round {number}, {name}: {result.cpu.per_trial * 1000:.1f} ms of CPU a trial")
    for name, rounds in results.items():
        describe(name, rounds, options.trials)
        if name != OURS:
            compare(results[OURS], rounds)


if __name__ == "__main__":
    main()
