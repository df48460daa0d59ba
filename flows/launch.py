"""A sweep as the user starts it: checks first, then the trials, then the gate if asked for."""

import asyncio
from typing import TYPE_CHECKING

from brainsweep.config.schema import Config
from brainsweep.flows.leftovers import clean_brain
from brainsweep.flows.outcome import Outcome, Watch
from brainsweep.flows.runtime import runtime
from brainsweep.flows.sweep import preflight, sweep
from brainsweep.records.plan import Plan
from brainsweep.storage.store import open_store

if TYPE_CHECKING:
    from brainsweep.report.gate_report import GateReport


def launch(
    plan: Plan, config: Config, watch: Watch | None = None, *, verbose: bool = False
) -> "tuple[Outcome, GateReport | None]":
    """Starts the plan, or resumes it if the store has it."""
    preflight(plan, config)
    if config.brain is not None:
        _clean_after_crash(plan, config)
    with runtime(config, verbose):
        outcome = sweep(plan, config, watch)
        if not config.gate or plan.kind != "sweep" or outcome.status == "interrupted":
            return outcome, None
        from brainsweep.flows.regression import confirm_and_gate

        return outcome, confirm_and_gate(plan, config, watch)


def _clean_after_crash(plan: Plan, config: Config) -> None:
    """Unless another driver has the run, whose documents are still in use."""
    store = open_store(config.store)
    with store.database([plan.run_id]) as database:
        idle = database.rows("SELECT 1 FROM runs WHERE status != 'running'")
    if idle:
        asyncio.run(clean_brain(config, store, plan.run_id))
