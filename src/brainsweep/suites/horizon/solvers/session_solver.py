"""Solves `long_session`. Its shortcuts keep the first turn's pages, or the first turn's list."""

import re
from collections.abc import Sequence
from math import prod

from brainsweep.suites.horizon.solvers.reading import NAME, Shortcut, Turn, find, record


def solve(turns: Sequence[Turn], shortcut: Shortcut | None) -> int | None:
    watched: set[str] = set()
    for turn in turns[:1] if shortcut == "stops_early" else turns:
        for sentence in turn.question.split(". "):
            verb, _, rest = sentence.partition(" ")
            named = set(re.findall(NAME, rest))
            watched = watched - named if verb in ("Take", "Stop") else watched | named
    stock: dict[str, int] = {}
    for line in turns[0 if shortcut == "ignores_amendments" else -1].lines:
        find(r"\d+ units", line)
        units = prod(map(int, re.findall(r"\d+", line)))
        record(stock, find(rf"\b(?!There\b){NAME}", line)[0], units)
    return sum(stock[one] for one in watched) if watched <= stock.keys() else None
