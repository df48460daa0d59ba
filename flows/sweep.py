"""Carries out a plan: everything around the Prefect flow that does the work."""

import asyncio

from brainsweep.brain import connect
from brainsweep.config.schema import Config
from brainsweep.flows.outcome import Outcome, Watch
from brainsweep.flows.runtime import runtime
from brainsweep.records.plan import Plan
from brainsweep.storage.store import open_store


def preflight(plan: Plan, config: Config) -> None:
    """Try the store and the user's brain, so that neither fails after models have been paid."""
    open_store(config.store).preflight()
    if config.brain is not None:
        asyncio.run(connect.preflight(config.brain, [planned.case for planned in plan.cases]))


def sweep(plan: Plan, config: Config, watch: Watch | None = None) -> Outcome:
    """Run every trial of the plan that the store holds no graded result for."""
    store = open_store(config.store)
    with runtime(config):
        from brainsweep.flows.pool import Pool
        from brainsweep.flows.sweep_flow import sweep_flow

        resuming = store.has_run(plan.run_id)
        if not resuming:
            store.write_plan(plan)
        with store.session(plan.run_id) as session:
            pool = Pool(plan, config, store.location, resuming=resuming)
            try:
                outcome = asyncio.run(sweep_flow(plan, config, store, pool, watch))
            finally:
                pool.kill()
            session.finish(outcome.status)
    return outcome
