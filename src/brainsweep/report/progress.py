"""Shows a sweep's progress: a live bar on a terminal, and plain lines in a pipe."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from brainsweep.records.progress import Progress

_LINE_EVERY_S = 5


@contextmanager
def showing_progress(console: Console) -> Iterator[Callable[[Progress], None]]:
    if not console.is_terminal:
        yield _Lines(console).show
        return
    columns = (
        bars.SpinnerColumn(),
        bars.BarColumn(bar_width=None),
        bars.TextColumn("{task.description}"),
        bars.TimeRemainingColumn(compact=True),
    )
    with bars.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        tasks = {"": bar.add_task("Starting Prefect and Ray", total=None)}

        def show(now: Progress) -> None:
            # A task for each run: neither start-up nor a resumed run's past says how fast it goes.
            if now.run_id not in tasks:
                bar.remove_task(tasks.popitem()[1])
                tasks[now.run_id] = bar.add_task("", total=now.planned, completed=now.done)
            bar.update(tasks[now.run_id], completed=now.done, description=_counts(now))

        yield show


class _Lines:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._first: tuple[float, Progress] | None = None
        self._last: tuple[float, Progress] | None = None

    def show(self, now: Progress) -> None:
        clock = time.monotonic()
        if self._first is None or self._last is None or self._first[1].run_id != now.run_id:
            self._first = self._last = (clock, now)
            self._console.print(f"Run {now.run_id}: {now.planned:,} trials planned")
        finished = now.done >= now.planned
        if now == self._last[1] or not (finished or clock >= self._last[0] + _LINE_EVERY_S):
            return
        self._last = (clock, now)
        line = _counts(now)
        if not finished and (done := now.done - self._first[1].done) > 0:
            left = (now.planned - now.done) * (clock - self._first[0]) / done
            line += f", about {left:,.0f} s left"
        self._console.print(line)


def _counts(now: Progress) -> str:
    return (
        f"{now.done:,}/{now.planned:,} done: "
        f"{now.passed:,} passed, {now.failed:,} failed, {now.errors:,} errors"
    )
