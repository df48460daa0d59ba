"""Two models of a run, or two runs, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple

from brainsweep.analysis.counts import Counts, total
from brainsweep.analysis.paired import Interval, Pair, case_differences, paired_difference
from brainsweep.errors import InputError
from brainsweep.report.gate_words import some
from brainsweep.report.words import plural
from brainsweep.storage.database import Database

Verdict = Literal["a_better", "b_better", "no_detectable_difference", "undecided"]

_CASES = """
SELECT case_id, fingerprint, planned, graded, errors, passes
FROM pass_rates WHERE run_id = ? AND model = ? ORDER BY case_id
"""
# A fixture's id survives a regrade, so this also pairs a run with its own regrades.
_BY_FIXTURE = """
SELECT case_id, count(*) AS graded,
       count(*) FILTER (a.passed) AS a,
       count(*) FILTER (b.passed) AS b,
       count(*) FILTER (a.passed AND b.passed) AS both_passed
FROM trials a JOIN trials b USING (case_id, slot, fixture_id)
WHERE a.run_id = ? AND a.model = ? AND b.run_id = ? AND b.model = ?
  AND a.passed IS NOT NULL AND b.passed IS NOT NULL
GROUP BY case_id ORDER BY case_id
"""
_RUNS = """
SELECT run_id, kind, models, generator_fingerprint AS generator, judge_fingerprint AS judge
FROM runs WHERE run_id IN (?, ?)
"""


@dataclass(frozen=True, slots=True)
class Side:
    """The rate is a mean over the paired cases; the counts are of all the side's trials."""

    run_id: str
    model: str
    rate: float | None
    planned: int
    graded: int
    errors: int


@dataclass(frozen=True, slots=True)
class Moved:
    case_id: str
    rate_a: float
    rate_b: float
    graded_a: int
    graded_b: int
    p_value: float
    beyond_chance: bool  # allowing for the number of cases


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    a: Side
    b: Side
    paired_by: Literal["fixture", "case"]
    cases: int
    difference: float | None  # B less A
    ci_low: float | None
    ci_high: float | None
    worst_difference: float | None  # had A passed, and B failed, every trial without a result
    best_difference: float | None
    verdict: Verdict
    headline: str
    notes: tuple[str, ...]
    moved: tuple[Moved, ...]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class _Results(NamedTuple):
    run_id: str
    model: str
    counts: dict[str, Counts]
    fingerprints: dict[str, str]


def compare_models(database: Database, run_id: str, model_a: str, model_b: str) -> Comparison:
    if model_a == model_b:
        raise InputError(f"both sides are {model_a}: name two different models, or two runs")
    return _compare(database, _read(database, run_id, model_a), _read(database, run_id, model_b))


def compare_runs(database: Database, run_a: str, run_b: str) -> list[Comparison]:
    """One comparison for each model in both. Runs of one model each are always paired."""
    if run_a == run_b:
        raise InputError(f"both sides are run {run_a}: name two different runs, or two models")
    runs = {row["run_id"]: row for row in database.rows(_RUNS, [run_a, run_b])}
    a, b = runs[run_a], runs[run_b]
    models = [(model, model) for model in a["models"] if model in b["models"]]
    if len(a["models"]) == len(b["models"]) == 1:
        models = [(a["models"][0], b["models"][0])]
    if not models:
        raise InputError(
            f"the runs share no model: {run_a} has {some(a['models'])}, "
            f"and {run_b} has {some(b['models'])}"
        )
    notes = [
        f"The runs have different {role}s, so a difference may be the {role}'s doing."
        for role in ("generator", "judge")
        if a[role] != b[role]
    ]
    if "confirmation" in (a["kind"], b["kind"]):
        notes.append("Confirmation trials are run only for cases that looked bad.")
    return [
        _compare(database, _read(database, run_a, one), _read(database, run_b, other), notes)
        for one, other in models
    ]


def _read(database: Database, run_id: str, model: str) -> _Results:
    rows = database.rows(_CASES, [run_id, model])
    if not rows:
        raise InputError(f"run {run_id} has no model {model!r}")
    counts = {
        r["case_id"]: Counts(r["planned"], r["graded"], r["errors"], r["passes"]) for r in rows
    }
    return _Results(run_id, model, counts, {row["case_id"]: row["fingerprint"] for row in rows})


def _compare(database: Database, a: _Results, b: _Results, notes: Sequence[str] = ()) -> Comparison:
    alike = [case for case, mark in a.fingerprints.items() if b.fingerprints.get(case) == mark]
    pairs = {
        row["case_id"]: Pair(
            Counts(graded=row["graded"], passes=row["a"]),
            Counts(graded=row["graded"], passes=row["b"]),
            row["both_passed"],
        )
        for row in database.rows(_BY_FIXTURE, [a.run_id, a.model, b.run_id, b.model])
    }
    by_fixture = bool(pairs) or a.run_id == b.run_id
    if not by_fixture:
        pairs = {
            case: Pair(a.counts[case], b.counts[case])
            for case in alike
            if a.counts[case].graded and b.counts[case].graded
        }

    interval = paired_difference(list(pairs.values())) if pairs else None
    moved = _moved(pairs)
    worst = best = None
    if alike:
        worst = fmean(b.counts[case].worst_rate - a.counts[case].best_rate for case in alike)
        best = fmean(b.counts[case].best_rate - a.counts[case].worst_rate for case in alike)
    verdict, headline = _conclude(a, b, interval, worst, best)
    if beyond := [case.case_id for case in moved if case.beyond_chance]:
        headline += f" Beyond chance in {plural(len(beyond), 'case')}: {some(beyond)}."
    return Comparison(
        a=_side(a, [pair.a for pair in pairs.values()]),
        b=_side(b, [pair.b for pair in pairs.values()]),
        paired_by="fixture" if by_fixture else "case",
        cases=len(pairs),
        difference=interval.estimate if interval else None,
        ci_low=interval.low if interval else None,
        ci_high=interval.high if interval else None,
        worst_difference=worst,
        best_difference=best,
        verdict=verdict,
        headline=headline,
        notes=(*notes, *_left_out(a, b, set(alike), worst, best)),
        moved=moved,
    )


def _side(results: _Results, paired: Sequence[Counts]) -> Side:
    every = total(results.counts.values())
    rate = fmean(counts.rate for counts in paired) if paired else None
    return Side(results.run_id, results.model, rate, every.planned, every.graded, every.errors)


def _moved(pairs: Mapping[str, Pair]) -> tuple[Moved, ...]:
    tests = case_differences(list(pairs.values())) if pairs else []
    moved = (
        Moved(case, pair.a.rate, pair.b.rate, pair.a.graded, pair.b.graded, *test)
        for (case, pair), test in zip(pairs.items(), tests, strict=True)
        if pair.a.rate != pair.b.rate
    )
    return tuple(sorted(moved, key=lambda case: (case.p_value, -abs(case.rate_b - case.rate_a))))


def _conclude(
    a: _Results, b: _Results, interval: Interval | None, worst: float | None, best: float | None
) -> tuple[Verdict, str]:
    if interval is None or worst is None or best is None:
        return "undecided", "Undecided: there is nothing that both sides have graded."
    figures = (
        f"B less A is {_points(interval.estimate)} points "
        f"(95% interval {_points(interval.low)} to {_points(interval.high)})."
    )
    if interval.low <= 0 <= interval.high:
        where = "overall" if worst == best else "in what both sides graded"
        return "no_detectable_difference", f"There is no detectable difference {where}: {figures}"
    winner = b if interval.low > 0 else a
    name = winner.model if a.model != b.model else f"Run {winner.run_id}"
    if worst <= 0 <= best:
        return "undecided", f"Undecided: {name} leads, but errors could reverse that. {figures}"
    if (worst > 0) != (winner is b):
        return "undecided", f"Undecided: {name} leads only where both have a result. {figures}"
    return "b_better" if winner is b else "a_better", f"{name} is better: {figures}"


def _left_out(
    a: _Results, b: _Results, alike: set[str], worst: float | None, best: float | None
) -> Iterator[str]:
    if edited := [case for case in a.counts if case in b.counts and case not in alike]:
        yield f"Edited between the runs, and left out: {some(edited)}."
    for one, other in ((a, b), (b, a)):
        if only := [case for case in one.counts if case not in other.counts]:
            yield f"Only in {'A' if one is a else 'B'}, and left out: {some(only)}."
    shared = total(side.counts[case] for side in (a, b) for case in alike)
    if worst is not None and best is not None and shared.graded < shared.planned:
        yield (
            f"With any outcome of the {plural(shared.planned - shared.graded, 'trial')} that had "
            f"no result, B less A would be between {_points(worst)} and {_points(best)} points."
        )


def _points(difference: float) -> str:
    """A narrow interval must not read as having no width."""
    points = 100 * round(difference, 12)
    return f"{points:+.2g}" if 0 < abs(points) < 0.1 else f"{points:+z.1f}"
