"""Solves `ledger`. Its shortcuts skip all corrections, or the corrections of corrections."""

from collections.abc import Sequence

from brainsweep.suites.horizon.solvers.reading import NAME, Shortcut, Turn, find, maybe, record


def solve(turns: Sequence[Turn], shortcut: Shortcut | None) -> int | None:
    texts: dict[str, str] = {}
    changes: dict[tuple[str, str], str] = {}  # a target and what is done to it: the correction
    for line in turns[-1].lines:
        name, text = find(r"^([EC]\d+): (.*)", line).groups()
        record(texts, name, text)
        if name.startswith("E") or shortcut == "ignores_amendments":
            continue
        target = find(r"\b[EC]\d+", text)[0]
        word = find(r"euros|moved|belongs|cancelled|void", text)[0]
        kind = {"belongs": "moved", "void": "cancelled"}.get(word, word)
        if target.startswith("E") or shortcut != "stops_early":
            record(changes, (target, kind), name)

    def in_force(target: str, kind: str) -> str | None:
        correction = changes.get((target, kind))
        return correction if correction and not in_force(correction, "cancelled") else None

    def amount(name: str) -> str | None:
        restated = in_force(name, "euros")
        return amount(restated) if restated else maybe(r"(\d+) euros", texts[name])

    project = find(rf"project ({NAME})", turns[-1].question)[1]
    amounts = [
        amount(name)
        for name in texts
        if name.startswith("E")
        and not in_force(name, "cancelled")
        and find(NAME, texts[in_force(name, "moved") or name])[0] == project
    ]
    return None if None in amounts else sum(int(one) for one in amounts if one)
