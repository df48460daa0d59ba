"""What the benchmark commands share."""

import contextlib
import os
import platform
import statistics
import sys
from collections.abc import Callable, Iterator

import psutil

from benchmarks.harness.measure import BenchmarkError
from benchmarks.harness.runs import Run
from infra.services import ServiceError


def say(text: str) -> None:
    print(text, flush=True)


def start_up(one_trial: Callable[[], Run], repeats: int) -> tuple[float, float]:
    """The median wall and CPU seconds of a one-trial run, after one that fills the caches."""
    one_trial()
    costs = [one_trial().cost for _ in range(repeats)]
    return (
        statistics.median(cost.wall_s for cost in costs),
        statistics.median(cost.cpu_s for cost in costs),
    )


@contextlib.contextmanager
def benchmark() -> Iterator[None]:
    """Names the machine, and ends with a plain message if a run goes wrong."""
    memory = psutil.virtual_memory().total / 2**30
    say(
        f"{os.cpu_count()} CPUs ({platform.machine()}), {memory:.0f} GiB, "
        f"Python {platform.python_version()}, {psutil.cpu_percent(1):.0f}% busy beforehand"
    )
    try:
        yield
    except (BenchmarkError, ServiceError) as error:
        sys.exit(f"error: {error}")
