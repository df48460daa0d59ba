"""Holds a run against its history on the trials that are stored, and records the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from brainsweep.errors import BrainsweepError, InputError
from brainsweep.gate import webhook
from brainsweep.gate.conclusion import make_report
from brainsweep.gate.evidence import gather
from brainsweep.gate.report import GateReport
from brainsweep.gate.rules import decide
from brainsweep.gate.wording import reasons, title
from brainsweep.storage.store import Store


@dataclass(frozen=True, slots=True)
class Screening:
    """The verdict so far, and the fresh trials that would settle its suspects."""

    report: GateReport
    wanted: Mapping[tuple[str, str], int]  # by case and model
    run_ids: Sequence[str]  # the run and its confirmations


def gate(store: Store, run_id: str, baseline: str | None = None) -> GateReport:
    """Decide on the trials that are stored, calling no model."""
    found = gather(store, run_id, baseline)
    promised = found.run.gated or bool(found.confirmations)
    # Fresh trials were chosen by the usual baseline, and another one has other suspects.
    decision = decide(found.evidence, confirming=promised and baseline is None)
    return _record(store, make_report(found, decision, ()))


def screen(
    store: Store, run_id: str, baseline: str | None = None, problems: Sequence[str] = ()
) -> Screening:
    """Decide as `gate` does, for a caller that will buy fresh trials unless `problems` stop it."""
    found = gather(store, run_id, baseline)
    decision = decide(found.evidence, confirming=True)
    # Stored before each round, so that a kill cannot leave a suspect run looking ungated.
    report = _record(store, make_report(found, decision, problems if decision.wanted else ()))
    return Screening(report, decision.wanted, [run_id, *found.confirmations])


def accept(store: Store, run_id: str, baseline: str | None = None) -> GateReport:
    """Make a run the new normal: later runs are held against it, and nothing older."""
    run = gather(store, run_id, baseline).run
    if run.status in ("running", "interrupted"):
        raise InputError(f"run {run_id} is {run.status}: only a finished run can be accepted")
    store.accept(run_id)
    return gate(store, run_id, baseline)


def announce(report: GateReport, *, variable: str | None, url: str | None = None) -> GateReport:
    """Post a verdict that needs attention. If that fails, the report says so."""
    if not report.needs_attention:
        return report
    try:
        if url := url or (variable and webhook.url_from(variable)):
            webhook.post(report.verdict, [title(report), *reasons(report)], url)
    except BrainsweepError as error:
        return replace(report, notes=(*report.notes, f"Nothing was posted: {error}."))
    return report


def _record(store: Store, report: GateReport) -> GateReport:
    store.write_gate(report.run_id, report.verdict, report.as_json())
    return report
