"""What the benchmark commands share."""

import contextlib
import os
import platform
import statistics
import sys
from collections.abc import Iterable, Iterator

import psutil

from benchmarks.harness.measure import BenchmarkError
from infra.services import ServiceError


def say(text: str) -> None:
    print(text, flush=True)


def spread(figures: Iterable[float], digits: int = 1) -> str:
    """The median, with the lowest and the highest."""
    ordered = sorted(figures)
    low, middle, high = ordered[0], statistics.median(ordered), ordered[-1]
    return f"{middle:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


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
