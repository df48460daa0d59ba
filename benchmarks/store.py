"""What storing costs: bytes and CPU per trial, and how compaction and resuming scale.

    python -m benchmarks.store [TRIALS ...]

A trial has four model calls: a generator's, two of the executor and a judge's. Prompts of 1 to
3 kB repeat but for the fixture's token and word; 30 words of each reply are random.
"""

import asyncio
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from brainsweep.records.run_plan import Plan
from brainsweep.storage.compact import compact
from brainsweep.storage.store import Store, open_store
from tests.support.history import full_trial, make_plan

MODEL = "baseline/scripted"
SHARD = 500


@contextmanager
def cpu(totals: dict[str, float], name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    totals[name] = totals.get(name, 0) + time.process_time() - start


async def write(store: Store, plan: Plan, totals: dict[str, float]) -> None:
    async with store.writer(plan.run_id) as writer:
        for first in range(0, plan.slots, SHARD):
            slots = range(first, min(first + SHARD, plan.slots))
            records = [full_trial(plan, slot, MODEL) for slot in slots]
            with cpu(totals, "write"):
                for fixture, trial in records:
                    writer.add_fixture(fixture)
                    writer.add_trial(trial)
                await writer.flush()


def compact_alone(location: str) -> tuple[float, int]:
    """CPU seconds, and the peak resident kB of a process that does nothing else."""
    start = time.process_time()
    compact(open_store(location))
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure_run(folder: str, trials: int) -> None:
    store, plan = open_store(folder), make_plan({MODEL: {"CASE": "P" * trials}})
    store.write_plan(plan)
    totals: dict[str, float] = {}
    asyncio.run(write(store, plan, totals))
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        totals["compact"], peak_kb = pool.submit(compact_alone, folder).result()
    size = sum(path.stat().st_size for path in Path(folder).rglob("*.parquet"))
    firsts = random.Random(0).choices(range(0, trials, SHARD), k=10)
    with cpu(totals, "recall"):
        for first in firsts:
            store.recall(plan.run_id, range(first, first + SHARD), MODEL)
    with cpu(totals, "show"):
        store.read_trial(plan.trial_id(trials // 2, MODEL))
    print(
        f"{trials:,} trials: {size / trials:.0f} bytes each; CPU for each "
        f"{1000 * totals['write'] / trials:.3f} ms to write, "
        f"{1000 * totals['compact'] / trials:.3f} ms to compact, which peaks at "
        f"{peak_kb / 1024:.0f} MB; {1000 * totals['recall'] / len(firsts):.0f} ms to recall a "
        f"shard, {1000 * totals['show']:.0f} ms to read a trial"
    )


def measure_plan(folder: str, cases: int) -> None:
    plan = make_plan({MODEL: {f"SET/{row}": "P" for row in range(cases)}})
    text = {"execution_instructions": "Ask. " * 300, "judge_instructions": "Grade. " * 300}
    long = tuple(replace(each, case=each.case.model_copy(update=text)) for each in plan.cases)
    store, totals = open_store(folder), dict[str, float]()
    with cpu(totals, "write"):
        store.write_plan(replace(plan, cases=long))
    with cpu(totals, "read"):
        store.read_plan(plan.run_id)
    print(
        f"A plan of {cases:,} cases: {totals['write']:.1f} s to write, "
        f"{totals['read']:.1f} s to read"
    )


def main() -> None:
    for trials in [int(each) for each in sys.argv[1:]] or [10_000, 100_000]:
        with tempfile.TemporaryDirectory() as folder:
            measure_run(folder, trials)
    with tempfile.TemporaryDirectory() as folder:
        measure_plan(folder, 100_000)


if __name__ == "__main__":
    main()
