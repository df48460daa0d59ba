"""Solves `graph_walk`. Its shortcuts skip the notices, or the last leg."""

import re
from collections.abc import Sequence
from datetime import date

from brainsweep.suites.horizon.solvers.reading import (
    DATE,
    NAME,
    Shortcut,
    Turn,
    day_of,
    find,
    maybe,
    record,
)

_MODE = r"\b(road|rail|barge)\b"


def solve(turns: Sequence[Turn], shortcut: Shortcut | None) -> set[str] | None:
    versions: dict[tuple[str, str], dict[date, list[str]]] = {}
    for line in turns[-1].lines:
        dated = maybe(rf"^({DATE}):", line)
        if dated and shortcut == "ignores_amendments":
            continue
        origin, ends = find(r"([^:]*) to (.*)\.$", line).groups()
        route = find(rf"\b(?!The\b|From\b|By\b)({NAME})", origin)[1], find(_MODE, origin)[1]
        since = day_of(dated) if dated else date.min
        record(versions.setdefault(route, {}), since, ends.split(" and "))
    question = turns[-1].question
    legs = re.findall(_MODE, question)
    holding = {find(rf"from ({NAME})", question)[1]}
    for mode in legs[:-1] if shortcut == "stops_early" else legs:
        known = [versions.get((depot, mode), {}) for depot in holding]
        if not all(known):
            return None
        holding = {depot for one in known for depot in one[max(one)]}
    return holding
