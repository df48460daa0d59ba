"""Step 2, the sweep flow: a Prefect task for each shard, each handed to a Ray actor."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from prefect import State, flow, task
from prefect.artifacts import acreate_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import FailedRun
from prefect.states import Completed, Failed

from brainsweep.flows.context import Context
from brainsweep.flows.outcome import Outcome
from brainsweep.flows.runtime.handover import Handover, UnrecordedError
from brainsweep.flows.workers.driver import Driver
from brainsweep.flows.workers.pool import Pool
from brainsweep.flows.workers.shards import Shard
from brainsweep.records.run_plan import Plan

_log = logging.getLogger(__name__)
_driver = Handover[Driver]()


def sweep(plan: Plan, context: Context, spent_usd: float = 0.0) -> Outcome:
    """Run each trial of the plan that has no graded result. Prefect and Ray must be running.

    `spent_usd` is the part of --max-cost that is gone already.
    """
    store = context.store
    resuming = store.has_run(plan.run_id)
    if not resuming:
        store.write_plan(plan)
    verb = "resumes" if resuming else "starts"
    _log.info(
        "Run %s %s: %d trials of %s.", plan.run_id, verb, plan.planned, ", ".join(plan.models)
    )
    with store.heartbeat(plan.run_id, alone=resuming) as heartbeat:
        if resuming:
            store.extend_plan(plan)
        # The actors start before the flow does, while Prefect's server is still coming up.
        with Pool(
            plan,
            context.config,
            store.location,
            resuming=resuming,
            lingering=context.lingering,
            spent_usd=spent_usd,
        ) as pool:
            outcome = _call_flow(Driver(plan, context, pool))
        heartbeat.finish(outcome.status, outcome.problems)
    _log.info("Run %s is %s. %s", plan.run_id, outcome.status, " ".join(outcome.problems))
    return outcome


def _run_name() -> str:
    plan = _driver.get().plan
    name = plan.name if plan.kind == "sweep" else f"{plan.name} {plan.kind}"
    return f"{name} {plan.run_id}"


@flow(name="brainsweep", flow_run_name=_run_name, persist_result=False)
async def sweep_flow(run_id: str, store_location: str, models: list[str]) -> State:
    """Run the shards, and publish the pass rates. The flow fails unless all trials are graded."""
    driver = _driver.get()
    scores = await driver.drive(run_shard)
    await acreate_table_artifact(scores, key="pass-rates", description=f"Run {run_id}")
    outcome = driver.outcome
    assert outcome is not None
    message = f"{outcome.graded} of {outcome.planned} trials graded, {outcome.errors} errors"
    return (Completed if outcome.graded == outcome.planned else Failed)(message=message)


@task(name="shard", cache_policy=NO_CACHE, task_run_name="{model} fixtures {first}-{last}")
async def run_shard(model: str, first: int, last: int, worker: int) -> None:
    """Have one worker run one model's trials on a range of fixtures, and store the results."""
    await _driver.get().pool.run_shard(worker, Shard(model, range(first, last + 1)))


def _call_flow(driver: Driver) -> Outcome:
    """The outcome is the store's, so it stands even if Prefect could not record it."""
    plan, store = driver.plan, driver.context.store
    try:
        with _driver.of(driver), suppress(FailedRun):
            asyncio.run(sweep_flow(plan.run_id, store.location, list(plan.models)))
    except UnrecordedError as error:
        if driver.outcome is None:
            raise
        return replace(driver.outcome, problems=(*driver.outcome.problems, str(error)))
    assert driver.outcome is not None
    return driver.outcome
