"""How a sweep behaves under latency and at scale: `python -m benchmarks.scale SCENARIO`.

Each scenario runs the real command on the workload of `make bench`, and gives no figure unless
every trial passed.
"""

import argparse
import inspect
import os
import subprocess
import tempfile
import time
from collections.abc import Callable

from benchmarks.harness.command import benchmark, say, spread
from benchmarks.harness.runs import BRAINSWEEP, Run, run_brainsweep, run_peer

_SETTLE_S = 3


def latency(trials: int = 20_000, in_flight: int = 1000, seconds: float = 1.0) -> None:
    """The share of the ideal rate, with a slow model and many calls in flight."""
    # One model plays all three roles, so that its limit is the limit on all calls.
    run = run_brainsweep(
        trials,
        executors=["all"],
        generator="all",
        judge="all",
        concurrency=in_flight,
        latency={"all": seconds},
    )
    ideal, took = run.traffic.calls * seconds / in_flight, run.traffic.seconds()
    say(
        f"{trials:,} trials, {run.traffic.calls:,} calls of {seconds:g} s, "
        f"at most {run.traffic.most_in_flight:,} in flight of {in_flight:,} allowed\n"
        f"first call to last reply: {took:.1f} s, ideally {ideal:.1f} s: "
        f"{ideal / took:.1%} of the ideal rate ({run.cost.wall_s:.1f} s with start-up)"
    )


def slow_model(repetitions: int = 600, in_flight: int = 20, seconds: float = 0.1) -> None:
    """How much a model that is ten times slower holds up three others."""
    fast = ["fast-1", "fast-2", "fast-3"]
    delays = {**dict.fromkeys(fast, seconds), "slow": 10 * seconds}
    alone = run_brainsweep(repetitions, executors=fast, concurrency=in_flight, latency=delays)
    alone_s = alone.traffic.seconds(*fast)
    say(f"three models alone, {repetitions:,} trials each: {alone_s:.1f} s from the first call")
    # The slow model is named first, which is the worst order for the others.
    mixed = run_brainsweep(
        repetitions, executors=["slow", *fast], concurrency=in_flight, latency=delays
    )
    mixed_s = mixed.traffic.seconds(*fast)
    say(
        f"beside the slow one: {mixed_s:.1f} s ({mixed_s / alone_s - 1:+.1%}); "
        f"the slow one took {mixed.traffic.seconds('slow'):.1f} s"
    )


def memory(small: int = 10_000, large: int = 100_000) -> None:
    """Peak memory of all processes, and time, for two sizes of sweep."""
    peaks, seconds = [], []
    for trials in (small, large):
        run = run_brainsweep(trials, memory=True)
        peaks.append(run.cost.peak_bytes)
        seconds.append(run.traffic.seconds())
        say(
            f"{trials:,} trials: peak {peaks[-1] / 2**20:,.0f} MiB (PSS, sampled twice a second), "
            f"{seconds[-1]:.1f} s from first call to last reply, {run.cost.wall_s:.1f} s in all"
        )
    say(
        f"{large / small:g}x the trials: memory {peaks[1] / peaks[0] - 1:+.1%}, "
        f"{seconds[1] / seconds[0]:.1f}x the time, start-up aside"
    )


def planning(small: int = 100, large: int = 1_000_000) -> None:
    """The wait for the first model call. The large sweep is stopped with Ctrl-C soon after."""
    run_brainsweep(1)  # Fills the caches, which would make the small sweep look slow.
    waits = []
    for trials, stop_after_calls in ((small, None), (large, 2000)):
        run = run_brainsweep(trials, stop_after_calls=stop_after_calls)
        waits.append(run.traffic.first_call - run.cost.started)
        say(
            f"{trials:,} planned: first call after {waits[-1]:.1f} s; all {run.trials:,} run passed"
        )
    say(f"planning {large:,} trials adds {waits[1] - waits[0]:+.1f} s")


def startup(rounds: int = 5, trials: int = 10) -> None:
    """A small run, whole command, from cold and on engines that linger, beside Inspect AI."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        lingering = {"BRAINSWEEP_LINGER": "10", "XDG_RUNTIME_DIR": folder}
        tools: dict[str, Callable[[], Run]] = {
            "Inspect AI": lambda: run_peer("Inspect AI", trials),
            "brainsweep": lambda: run_brainsweep(trials),
            "again, with --linger": lambda: run_brainsweep(trials, exports=lingering),
        }

        def wall(run: Callable[[], Run]) -> float:
            time.sleep(_SETTLE_S)  # Lingering engines start their next actor when a run ends.
            return run().cost.wall_s

        try:  # They take turns, and the first round only fills the caches.
            walls = [list(map(wall, tools.values())) for _ in range(rounds + 1)][1:]
        finally:
            subprocess.run([*BRAINSWEEP, "engines", "stop"], env=os.environ | lingering, check=True)
    for index, name in enumerate(tools):
        ratios = spread((wall[index] / wall[0] for wall in walls), digits=2)
        say(f"{name}: {spread(wall[index] for wall in walls)} s, {ratios} times Inspect AI's")


def workers(trials: int = 5000, most: int = 2, rounds: int = 3) -> None:
    """Trials a second with one worker and with more, start-up aside."""
    counts = range(1, most + 1)
    rates = [
        [trials / run_brainsweep(trials, workers=count).traffic.seconds() for count in counts]
        for _ in range(rounds)
    ]
    for index, count in enumerate(counts):
        gains = spread((rate[index] / rate[0] for rate in rates), digits=2)
        each = spread((rate[index] for rate in rates), digits=0)
        say(f"--workers {count}: {each} trials a second, {gains} times one worker's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="SCENARIO")
    for scenario in (latency, slow_model, memory, planning, startup, workers):
        command = commands.add_parser(scenario.__name__.replace("_", "-"), help=scenario.__doc__)
        command.set_defaults(scenario=scenario)
        for name, parameter in inspect.signature(scenario).parameters.items():
            command.add_argument(
                f"--{name.replace('_', '-')}",
                type=parameter.annotation,
                default=parameter.default,
                help="default: %(default)s",
            )
    options = vars(parser.parse_args())
    chosen = options.pop("scenario")
    if min(options.values()) <= 0:
        parser.error("sizes and times must be above 0")
    with benchmark():
        chosen(**options)


if __name__ == "__main__":
    main()
