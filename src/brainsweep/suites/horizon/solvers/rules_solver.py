"""Solves `rules`. Its shortcuts skip the repeals, or the exceptions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from brainsweep.suites.horizon.solvers.reading import (
    DATE,
    NAME,
    AmbiguousError,
    Shortcut,
    Turn,
    day_of,
    find,
    maybe,
    record,
)


@dataclass(frozen=True, slots=True)
class _Rule:
    precedence: tuple[int, date]
    last: date
    needs: frozenset[str]
    exception: str | None
    pay: str


def solve(turns: Sequence[Turn], shortcut: Shortcut | None) -> int | None:
    rules: dict[str, _Rule] = {}
    repeals: dict[str, date] = {}
    rates: dict[str, str] = {}
    for line in turns[-1].lines:
        name = find(r"\b[RT]\d+", line)[0]
        if line.startswith("Rate"):
            record(rates, name, find(r"(\d+) euros", line)[1])
        elif "repealed" not in line and "withdrawn" not in line:
            record(rules, name, _rule(line))
        elif shortcut != "ignores_amendments":
            record(repeals, name, day_of(find(DATE, line)[0]))
    total = 0
    for *facts, when in re.findall(rf"(\w+) trip, (\w+), to (\w+), ({DATE})", turns[-1].question):
        applying = [
            rule
            for name, rule in rules.items()
            if rule.needs.issubset(facts)
            and rule.precedence[1] <= day_of(when) <= min(rule.last, repeals.get(name, date.max))
            and (shortcut == "stops_early" or rule.exception not in facts)
        ]
        best = max((rule.precedence for rule in applying), default=None)
        winners = [rule for rule in applying if rule.precedence == best]
        if len(winners) != 1:
            raise AmbiguousError(f"{len(winners)} rules decide the trip of {when}")
        pay = rates.get(winners[0].pay, winners[0].pay)
        if not pay.isdigit():
            return None
        total += int(pay)
    return total


def _rule(line: str) -> _Rule:
    head, body = find(r"(.*): (.*)", line).groups()
    scope, _, exception = body.partition("except")
    first, *last = map(day_of, re.findall(DATE, head))
    rank = ["office", "division", "board"].index(find(r"(\w+) rule", head)[1])
    needs = find(r"(\w+) trips", scope)[1], maybe(r"by (\w+)s", scope), maybe(f"to ({NAME})", scope)
    return _Rule(
        (rank, first),
        last[0] if last else date.max,
        frozenset(filter(None, needs)),
        maybe(r"by (\w+)s", exception) or maybe(f"to ({NAME})", exception),
        maybe(r"rate (T\d+)", scope) or find(r"(\d+) euros", scope)[1],
    )
