"""The Prefect flow of a sweep: a task for each shard, each handed to a Ray actor."""

import asyncio
import math
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial

from httpx import HTTPError
from prefect import State, flow, task
from prefect.artifacts import acreate_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import FailedRun
from prefect.states import Completed, Failed

from brainsweep.config.schema import Config
from brainsweep.errors import BrainsweepError, InputError
from brainsweep.flows.leftovers import clean_brain, describe_leftovers
from brainsweep.flows.outcome import Outcome, Watch
from brainsweep.flows.pace import Counts, Pace
from brainsweep.flows.pool import Pool
from brainsweep.flows.shards import Dealer, Shard, trials_in_flight
from brainsweep.flows.signals import interruption
from brainsweep.records.plan import Plan
from brainsweep.report.summary import read_summary
from brainsweep.report.words import dollars
from brainsweep.storage.compact import compact
from brainsweep.storage.objects import patiently
from brainsweep.storage.store import Store

# Shards sent beyond those that fill a worker, so that one slow trial never leaves it idle.
_SPARE_SHARDS = 2


async def sweep_flow(
    plan: Plan, config: Config, store: Store, pool: Pool, watch: Watch | None
) -> Outcome:
    """Prefect records parameters, so the config, which may hold secrets, is never one."""
    ended: list[Outcome] = []

    @flow(name="brainsweep", flow_run_name=_run_name(plan), persist_result=False)
    async def run(run_id: str, store_location: str, models: list[str]) -> State:
        interrupted, problems = await _Sweep(plan, config, store, pool, watch).run()
        read = partial(read_summary, store, run_id)
        summary = await asyncio.to_thread(read if interrupted else partial(patiently, read))
        complete = summary.graded == summary.planned
        status = "completed" if complete else "interrupted" if interrupted else "incomplete"
        counts = (summary.planned, summary.graded, summary.errors)
        ended.append(Outcome(run_id, status, *counts, tuple(problems)))  # type: ignore[arg-type]
        await acreate_table_artifact(summary.models, key="pass-rates", description=f"Run {run_id}")
        message = f"{summary.graded} of {summary.planned} trials graded, {summary.errors} errors"
        return Completed(message=message) if complete else Failed(message=message)

    try:
        await run(plan.run_id, store.location, list(plan.models))
    except FailedRun:
        pass
    except (RuntimeError, HTTPError) as error:
        problem = f"Prefect could not record the flow run ({error}); --verbose shows more"
        if not ended:
            raise BrainsweepError(problem) from error
        return replace(ended[0], problems=(*ended[0].problems, problem))
    return ended[0]


def _run_name(plan: Plan) -> str:
    name = plan.name if plan.kind == "sweep" else f"{plan.name} {plan.kind}"
    # Prefect reads the name as a format string.
    return f"{name} {plan.run_id}".replace("{", "{{").replace("}", "}}")


class _Sweep:
    def __init__(
        self, plan: Plan, config: Config, store: Store, pool: Pool, watch: Watch | None
    ) -> None:
        self._plan, self._config, self._store = plan, config, store
        self._pool, self._watch = pool, watch
        self._dealer = Dealer(plan, pool.size)
        self._pace = Pace(plan)
        self._problems: list[str] = []

    async def run(self) -> tuple[bool, list[str]]:
        """Returns whether it was interrupted, and what the user should be told."""
        pool = self._pool
        with interruption() as self._interrupted:
            work = asyncio.create_task(self._deal())
            try:
                await self._follow(work)
            except InputError:
                raise
            except BrainsweepError as error:
                self._problems.append(str(error))
            finally:
                await self._wind_down(work)
        self._problems += pool.stopped.values()
        if pool.budget.reached:
            limit, spent = self._config.max_cost, dollars(pool.budget.spent)
            self._problems.append(f"--max-cost {limit:g} was reached: {spent} spent")
        if not self._interrupted.is_set():
            try:
                await asyncio.to_thread(compact, self._store, self._plan.run_id)
            except BrainsweepError as error:
                self._problems.append(
                    f"the run's files were not merged, which loses nothing: {error}"
                )
        return self._interrupted.is_set(), list(dict.fromkeys(self._problems))

    async def _deal(self) -> None:
        pool, dealer = self._pool, self._dealer

        @task(name="shard", cache_policy=NO_CACHE, task_run_name="{model} fixtures {first}-{last}")
        async def run_shard(model: str, first: int, last: int, worker: int) -> None:
            await pool.run_shard(worker, Shard(model, range(first, last + 1)))

        async def lane(worker: int, model: str) -> None:
            while self._wanted(model) and (shard := dealer.next(worker, model)):
                await run_shard(model, shard.slots[0], shard.slots[-1], worker)

        async with asyncio.TaskGroup() as lanes:
            for model in self._plan.models:
                filling = trials_in_flight(self._config, model, pool.size) / dealer.size
                for _ in range(math.ceil(filling) + _SPARE_SHARDS):
                    for worker in range(pool.size):
                        lanes.create_task(lane(worker, model))

    def _wanted(self, model: str) -> bool:
        needed = {model, self._plan.generator, self._plan.judge}
        return not self._pool.budget.reached and needed.isdisjoint(self._pool.stopped)

    async def _follow(self, work: asyncio.Task[None]) -> None:
        pool = self._pool
        counted = -1 if pool.recalling else 0
        while not work.done() and not self._interrupted.is_set():
            if counted != pool.replaced:  # A dead worker's unstored trials will be counted again.
                counted = pool.replaced
                with suppress(BrainsweepError):
                    pool.counts = await asyncio.to_thread(self._stored_counts)
            await pool.tick()
            self._tell()
        if work.done() and isinstance(failures := work.exception(), ExceptionGroup):
            raise failures.exceptions[0]

    async def _wind_down(self, work: asyncio.Task[None]) -> None:
        work.cancel()
        await asyncio.gather(work, return_exceptions=True)
        try:
            left = await self._pool.stop()
            if self._pool.replaced and self._config.brain is not None:
                left = await clean_brain(self._config.brain, self._store, [self._plan.run_id])
            self._problems += describe_leftovers(left)
        except BrainsweepError as error:
            self._problems.append(str(error))
        self._tell()

    def _stored_counts(self) -> Counts:
        with self._store.database([self._plan.run_id]) as database:
            rows = database.rows(
                "SELECT model, status, count(*) AS n FROM trials WHERE error IS NULL GROUP BY ALL"
            )
        return Counter({(row["model"], row["status"]): row["n"] for row in rows})

    def _tell(self) -> None:
        if self._watch is not None:
            pool = self._pool
            self._watch(self._pace.progress(pool.counts, pool.stopped, time.monotonic()))
