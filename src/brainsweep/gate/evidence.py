"""Reads from the store what the gate decides on."""

from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from brainsweep.analysis.counts import Counts, total
from brainsweep.errors import InputError
from brainsweep.gate.baseline import History, Run, history, origin, pooled
from brainsweep.gate.rules import Evidence
from brainsweep.records.results import PROVEN_KINDS
from brainsweep.storage.store import Store

_RUNS = """
SELECT run_id, name, kind, parent_run_id, started_at, status, seed,
       generator_fingerprint, judge_fingerprint,
       coalesce(tripped, false) AS tripped,
       coalesce(accepted, false) AS accepted,
       coalesce(kind = 'sweep' AND (settings ->> 'gate') = 'true', false) AS gated,
       coalesce((report ->> 'joins_baseline') = 'false', gated) AS withheld
FROM runs LEFT JOIN gates USING (run_id)
"""
_RESULTS = """
SELECT run_id, model, case_id, severity, fingerprint, planned, graded, errors, passes,
       critical_failures AS critical, coalesce(proven, 0) AS proven, example, versions
FROM pass_rates LEFT JOIN (
    SELECT run_id, model, case_id,
           count(*) FILTER (list_contains($1, failure_kind)) AS proven,
           arg_min(trial_id, (NOT list_contains($1, failure_kind), NOT critical_failure, slot))
               FILTER (NOT passed) AS example,
           list(DISTINCT model_version) FILTER (model_version IS NOT NULL) AS versions
    FROM trials GROUP BY ALL
) USING (run_id, model, case_id)
ORDER BY model, case_id
"""
_FRESH_OUTCOMES = """
SELECT model, case_id, list(passed ORDER BY list_position($1, run_id), slot) AS outcomes
FROM trials WHERE list_contains($1, run_id) AND passed IS NOT NULL GROUP BY ALL
"""

Key = tuple[str, str]  # model and case


@dataclass(frozen=True, slots=True)
class _Result:
    severity: str
    fingerprint: str
    counts: Counts
    example: str | None
    versions: Sequence[str]


@dataclass(frozen=True, slots=True)
class Findings:
    """The evidence, and what a reader must know of where it came from."""

    run: Run
    history: History
    evidence: tuple[Evidence, ...]
    baseline: tuple[Run, ...]  # the runs that were in fact pooled
    confirmations: tuple[str, ...]
    examples: Mapping[Key, str]  # the most telling failed trial
    versions: Mapping[str, tuple[list[str], list[str]]]  # by model, where they changed
    new: tuple[str, ...]
    edited: tuple[str, ...]
    removed: tuple[str, ...]


def _read_runs(store: Store) -> dict[str, Run]:
    with store.database() as database:
        return {row["run_id"]: Run(**row) for row in database.rows(_RUNS)}


def gather(store: Store, run_id: str, baseline_id: str | None = None) -> Findings:
    runs = _read_runs(store)
    run = runs[run_id]
    if run.kind == "confirmation":
        raise InputError(f"{run_id} holds confirmation trials: gate {run.parent_run_id} instead")
    past = history(run, runs) if baseline_id is None else _chosen(run, runs[baseline_id], runs)
    earlier = [other.run_id for other in past.usable]
    confirmations = [
        other.run_id
        for other in sorted(runs.values(), key=lambda other: other.started_at)
        if other.kind == "confirmation" and other.parent_run_id == run_id
    ]

    results: defaultdict[str, dict[Key, _Result]] = defaultdict(dict)
    with store.database([run_id, *confirmations, *earlier]) as database:
        for row in database.rows(_RESULTS, [list(PROVEN_KINDS)]):
            results[row["run_id"]][row["model"], row["case_id"]] = _Result(
                row["severity"],
                row["fingerprint"],
                Counts(*(row[field.name] for field in fields(Counts))),
                row["example"],
                row["versions"] or (),
            )
        outcomes = {
            (row["model"], row["case_id"]): row["outcomes"]
            for row in (database.rows(_FRESH_OUTCOMES, [confirmations]) if confirmations else ())
        }
    now = results[run_id]
    if baseline_id is not None:
        results[baseline_id] = _as_one_model(results[baseline_id], now)

    evidence, examples = [], {}
    used: set[str] = set()
    for key, result in now.items():
        holders = (
            other
            for other in earlier
            if (past_result := results[other].get(key))
            and past_result.fingerprint == result.fingerprint
            and past_result.counts.graded
        )
        baseline = pooled(holders, past.accepted)
        used.update(baseline)
        fresh = [results[other][key] for other in confirmations if key in results[other]]
        repeat = outcomes.get(key, [])[: result.counts.planned]
        evidence.append(
            Evidence(
                *key,
                result.severity,
                baseline=total(results[other][key].counts for other in baseline),
                run=result.counts,
                fresh=total(one.counts for one in fresh),
                repeat=Counts(len(repeat), len(repeat), passes=sum(repeat)),
            )
        )
        if example := max([result, *fresh], key=lambda one: one.counts.proven > 0).example:
            examples[key] = example

    # A change is told against the latest run that had the case, so that it is told once.
    latest = results[earlier[0]] if earlier else now
    cases = _fingerprints(now)
    then = ChainMap(*(_fingerprints(results[other]) for other in earlier or [run_id]))
    return Findings(
        run=run,
        history=past,
        evidence=tuple(evidence),
        baseline=tuple(other for other in past.usable if other.run_id in used),
        confirmations=tuple(confirmations),
        examples=examples,
        versions=_changed_versions(latest, now),
        new=tuple(case for case in cases if case not in then),
        edited=tuple(case for case in cases if then.get(case, cases[case]) != cases[case]),
        removed=tuple(case for case in _fingerprints(latest) if case not in cases),
    )


def _chosen(run: Run, baseline: Run, runs: Mapping[str, Run]) -> History:
    if origin(baseline, runs) == origin(run, runs):
        raise InputError(
            f"--baseline {baseline.run_id} holds the same answers as {run.run_id}: name another run"
        )
    if baseline.kind == "confirmation":
        raise InputError(f"--baseline {baseline.run_id} holds confirmation trials: name a sweep")
    like = baseline.is_like(run)
    return History((baseline,) if like else (), (), int(not like), frozenset())


def _as_one_model(then: dict[Key, _Result], now: dict[Key, _Result]) -> dict[Key, _Result]:
    """Two runs of one model each, named outright, are paired whatever the models are called."""
    models = {model for model, _ in now}
    if len(models) != 1 or len({model for model, _ in then}) != 1:
        return then
    (model,) = models
    return {(model, case_id): result for (_, case_id), result in then.items()}


def _fingerprints(results: Mapping[Key, _Result]) -> dict[str, str]:
    return {case_id: result.fingerprint for (_, case_id), result in results.items()}


def _changed_versions(
    then: Mapping[Key, _Result], now: Mapping[Key, _Result]
) -> dict[str, tuple[list[str], list[str]]]:
    seen: defaultdict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for side, results in enumerate((then, now)):
        for (model, _), result in results.items():
            seen[model][side].update(result.versions)
    return {
        model: (sorted(old), sorted(new))
        for model, (old, new) in seen.items()
        if old and new and old != new
    }
