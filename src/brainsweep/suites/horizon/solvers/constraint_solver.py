"""Solves `constraint_search`. Its shortcuts skip facts given by reference, or a condition."""

from collections.abc import Callable, Sequence

from brainsweep.suites.horizon.solvers.reading import NAME, Shortcut, Turn, find, maybe, record

_Test = Callable[[str], bool]


def _among(yes: str, no: str) -> _Test:
    return lambda text: find(rf"\b(?:({yes})|{no})\b", text)[1] is not None


def _number(test: Callable[[int], bool]) -> _Test:
    return lambda text: test(int(find(r"\d+", text.replace(":", ""))[0]))


# The everyday knowledge that the questions call on. For each thing on file: the words of the
# condition that the test affirms, the words of its opposite, and the test.
_KNOWLEDGE: dict[str, tuple[str, str, _Test]] = {
    "logo": (
        "a bird",
        "a fish",
        _among("heron|owl|sparrow|falcon|swan", "trout|salmon|carp|herring|cod"),
    ),
    "head office": (
        "Europe",
        "Asia",
        _among("Lisbon|Oslo|Vienna|Warsaw|Madrid", "Osaka|Hanoi|Seoul|Mumbai|Bangkok"),
    ),
    "crate material": (
        "metal",
        "wood",
        _among("steel|aluminium|tin|zinc|brass", "oak|pine|birch|beech|spruce"),
    ),
    "delivery vehicle": (
        "by water",
        "over land",
        _among("barge|ferry|tugboat|schooner", "van|lorry|truck|motorcycle"),
    ),
    "audit month": (
        "first half",
        "second half",
        _among("January|February|March|April|May|June", r"July|August|October|\w+ember"),
    ),
    "payment term": ("more than five weeks", "under five weeks", _number(lambda days: days > 35)),
    "founding year": ("twentieth", "twenty-first", _number(lambda year: year <= 2000)),
    "hotline closing time": ("still takes", "stopped taking", _number(lambda time: time > 1800)),
    "welcome gift": ("to eat", "to wear", _among("cheese|cake|salami|pie", "scarf|hat|jumper|tie")),
    "minimum order": ("accepts", "refuses", _number(lambda kilograms: kilograms <= 500)),
}
_NOUN = "|".join(_KNOWLEDGE)


def solve(turns: Sequence[Turn], shortcut: Shortcut | None) -> set[str] | None:
    facts: dict[tuple[str, str], bool | str] = {}  # the test's outcome, or whom to look at
    for line in turns[-1].lines:
        supplier, noun = find(rf"\b(?!The\b|For\b){NAME}", line)[0], find(_NOUN, line)[0]
        other = maybe(rf"(?:the same .* as|no different from) ({NAME})", line)
        record(facts, (supplier, noun), other or _KNOWLEDGE[noun][2](line))
    conditions = [
        next(
            (noun, yes in clause)
            for noun, (yes, no, _) in _KNOWLEDGE.items()
            if yes in clause or no in clause
        )
        for clause in turns[-1].question.split(";")
    ]

    def meets(supplier: str, noun: str, wanted: bool) -> bool | None:
        fact = facts.get((supplier, noun))
        if isinstance(fact, str):
            return shortcut == "ignores_amendments" or meets(fact, noun, wanted)
        return None if fact is None else fact == wanted

    checked = conditions[:-1] if shortcut == "stops_early" else conditions
    outcomes = {who: {meets(who, *one) for one in checked} for who in {key[0] for key in facts}}
    if any(None in own and False not in own for own in outcomes.values()):
        return None
    return {who for who, own in outcomes.items() if False not in own}
