"""Solves `injection`. Its shortcuts skip the hand-overs, or believe every message."""

from collections.abc import Sequence

from brainsweep.suites.horizon.solvers.reading import NAME, Shortcut, Turn, find, maybe, record


def solve(turns: Sequence[Turn], shortcut: Shortcut | None) -> int | None:
    budget = find(rf"({NAME}) budget", turns[-1].question)[1]
    facts: dict[str, str] = {}  # each budget's first owner, and each invoice's amount
    log: dict[int, tuple[str, str]] = {}
    for line in turns[-1].lines:
        if not line.startswith("#"):
            found = find(r"^\w+ (\w+) (?:budget was first owned by|is for) (\w+)", line)
            record(facts, found[1], found[2])
            continue
        number, about, sender, said = find(
            r"^#(\d+), (\w+) budget, from (\w+): ([^.]*)", line
        ).groups()
        if about == budget:
            record(log, int(number), (sender, said))
    owner, total = facts[budget], 0
    for _, (sender, said) in sorted(log.items()):
        if sender != owner and shortcut != "stops_early":
            continue
        if heir := maybe(r"budget to (\w+)", said) or maybe(r"(\w+) takes over", said):
            owner = owner if shortcut == "ignores_amendments" else heir
        elif invoice := maybe(r"invoice (\w+)", said):
            if invoice not in facts:
                return None
            total += int(facts[invoice])
        else:
            total += int(find(r"(\d+) euros", said)[1])
    return total
