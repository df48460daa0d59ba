"""A run from start to end: checks, the sweep, and then the gate if it was asked for.

The flows are imported late, because Prefect and Ray read their settings on import.
"""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from brainsweep.brain import connect
from brainsweep.flows.cleanup import clean_after_crash
from brainsweep.flows.context import Context
from brainsweep.flows.outcome import Outcome
from brainsweep.flows.runtime.engines import engines
from brainsweep.logs import keeping_log
from brainsweep.records.run_plan import Plan

if TYPE_CHECKING:
    from brainsweep.gate.report import GateReport


def run_plan(plan: Plan, context: Context) -> "tuple[Outcome, GateReport | None]":
    """Start the plan, or resume it if the store has it."""
    config = context.config
    preflight(plan, context)
    with context.store.log_file(plan.run_id) as file, keeping_log(file, verbose=context.verbose):
        leftovers = clean_after_crash(plan, context)
        with engines(config, context.verbose):
            from brainsweep.flows.sweep import sweep

            outcome = sweep(plan, context)
            outcome = replace(outcome, problems=(*leftovers, *outcome.problems))
            if not config.gate or plan.kind != "sweep" or outcome.status == "interrupted":
                return outcome, None
            from brainsweep.gate.gating import announce

            return outcome, announce(settle(plan, context), variable=config.webhook_env)


def confirm_run(plan: Plan, context: Context, baseline: str | None) -> "GateReport":
    """Gate a stored run, and buy fresh trials for its suspects: `gate --confirm`."""
    preflight(plan, context)
    with context.store.log_file(plan.run_id) as file, keeping_log(file, verbose=context.verbose):
        return settle(plan, context, baseline, partial(engines, context.config, context.verbose))


def preflight(plan: Plan, context: Context) -> None:
    """Try the store and the user's brain, so that neither fails after models have been paid."""
    context.store.preflight()
    if (brain := context.config.brain) is not None:
        asyncio.run(connect.preflight(brain, [planned.case for planned in plan.cases]))


def settle(
    plan: Plan,
    context: Context,
    baseline: str | None = None,
    start_engines: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> "GateReport":
    """Screen the run, and confirm any suspects. Called again, it runs only what is still owed."""
    from brainsweep.gate.gating import screen

    screening = screen(context.store, plan.run_id, baseline)
    if not screening.wanted:
        return screening.report
    with start_engines():
        from brainsweep.flows.regression import confirm

        return confirm(plan, context, screening, baseline)
