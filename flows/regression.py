"""Holds a run against its history: screens, confirms on fresh trials, and stores the verdict."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from brainsweep.analysis.rules import Decision, decide
from brainsweep.config.schema import Config
from brainsweep.errors import BrainsweepError, InputError
from brainsweep.flows.outcome import Outcome, Watch
from brainsweep.flows.plan import confirmation_plan
from brainsweep.flows.runtime import runtime
from brainsweep.flows.sweep import sweep
from brainsweep.records.plan import Plan
from brainsweep.redaction import redact
from brainsweep.report import gate_webhook
from brainsweep.report.gate_evidence import Findings, gather
from brainsweep.report.gate_report import GateReport
from brainsweep.report.gate_verdict import make_report
from brainsweep.report.gate_words import reasons, title
from brainsweep.storage.store import Store, open_store

# Three stages, and room to make up for trials that ended in error.
_MOST_ROUNDS = 6


def confirm_and_gate(plan: Plan, config: Config, watch: Watch | None = None) -> GateReport:
    """What `run --gate` does after the sweep. Called again, it runs only what is still owed."""
    return announce(confirm(plan, config, watch), variable=config.webhook_env)


def gate(store: Store, run_id: str, baseline: str | None = None) -> GateReport:
    """Decide on the trials that are stored, calling no model."""
    found = gather(store, run_id, baseline)
    promised = found.run.gated or bool(found.confirmations)
    # Fresh trials were chosen by the usual baseline, and another one has other suspects.
    return _record(store, found, decide(found.evidence, confirming=promised and baseline is None))


def accept(store: Store, run_id: str, baseline: str | None = None) -> GateReport:
    """Make a run the new normal: later runs are held against it, and nothing older."""
    run = gather(store, run_id, baseline).run
    if run.status in ("running", "interrupted"):
        raise InputError(f"run {run_id} is {run.status}: only a finished run can be accepted")
    store.accept(run_id)
    return gate(store, run_id, baseline)


def confirm(
    plan: Plan,
    config: Config,
    watch: Watch | None = None,
    *,
    baseline: str | None = None,
    verbose: bool = False,
) -> GateReport:
    """Give suspects fresh trials, stage by stage, until each is confirmed or cleared."""
    store = open_store(config.store)
    problems: Sequence[str] = ()
    with ExitStack() as running:
        for rounds_left in range(_MOST_ROUNDS, -1, -1):
            found = gather(store, plan.run_id, baseline)
            decision = decide(found.evidence, confirming=True)
            # Stored before each round, so that a kill cannot leave a suspect run looking ungated.
            report = _record(store, found, decision, problems if decision.wanted else ())
            if problems or not decision.wanted or not rounds_left:
                break
            left = _money_left(store, found, config.max_cost)
            if left is not None and left <= 0:
                problems = [f"Nothing is left of --max-cost {config.max_cost:g} for fresh trials."]
                continue
            running.enter_context(runtime(config, verbose))
            budgeted = config.model_copy(update={"max_cost": left})
            problems = _obstacles(sweep(_fresh_plan(plan, decision.wanted), budgeted, watch))
    return report


def announce(report: GateReport, *, variable: str | None, url: str | None = None) -> GateReport:
    """Post a verdict that needs attention. If that fails, the report says so."""
    if not report.needs_attention:
        return report
    try:
        if url := url or (variable and gate_webhook.url_from(variable)):
            gate_webhook.post(report.verdict, [title(report), *reasons(report)], url)
    except BrainsweepError as error:
        return replace(report, notes=(*report.notes, f"Nothing was posted: {error}."))
    return report


def _record(
    store: Store, found: Findings, decision: Decision, problems: Sequence[str] = ()
) -> GateReport:
    report = make_report(found, decision, problems)
    store.write_gate(report.run_id, report.verdict, report.as_json())
    return report


def _obstacles(outcome: Outcome) -> list[str]:
    """Why a further round would be no use. A few errors are no reason: it makes up for them."""
    if outcome.status == "interrupted":
        return ["The fresh trials were interrupted."]
    if outcome.status == "completed" or (outcome.graded and not outcome.problems):
        return []
    causes = outcome.problems or [f"all {outcome.errors:,} ended in error"]
    return [f"The fresh trials of {outcome.run_id} stopped: {redact(cause)}" for cause in causes]


def _money_left(store: Store, found: Findings, max_cost: float | None) -> float | None:
    if max_cost is None:
        return None
    with store.database([found.run.run_id, *found.confirmations]) as database:
        # Not `costs`, where one call of unknown price hides all the others.
        (row,) = database.rows("SELECT coalesce(sum(spend.cost_usd), 0) AS spent FROM stored.spend")
    return max_cost - float(row["spent"])


def _fresh_plan(parent: Plan, wanted: Mapping[tuple[str, str], int]) -> Plan:
    plan = confirmation_plan(parent, list(wanted), 1)
    cases = tuple(
        replace(one, repetitions=max(wanted[one.case.test_id, model] for model in one.models))
        for one in plan.cases
    )
    return replace(plan, cases=cases, settings={**plan.settings, "gate": False})
