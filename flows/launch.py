"""A sweep as the user starts it: checks first, then the trials, then the gate if asked for."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from brainsweep.config.schema import Config
from brainsweep.flows.leftovers import clean_brain, describe_leftovers, runs_that_planted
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
    left = describe_leftovers(_clean_after_crash(plan, config))
    with runtime(config, verbose):
        outcome = sweep(plan, config, watch)
        outcome = replace(outcome, problems=(*left, *outcome.problems))
        if not config.gate or plan.kind != "sweep" or outcome.status == "interrupted":
            return outcome, None
        from brainsweep.flows.regression import confirm_and_gate

        return outcome, confirm_and_gate(plan, config, watch)


def _clean_after_crash(plan: Plan, config: Config) -> list[str]:
    """But for runs that another driver has, whose documents are still in use."""
    store = open_store(config.store)
    if config.brain is None or not store.has_run(plan.run_id):
        return []
    runs = runs_that_planted(store, plan.run_id)
    idle = [run_id for run_id, status in runs.items() if status != "running"]
    return asyncio.run(clean_brain(config.brain, store, idle))
