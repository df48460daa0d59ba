"""Invented words, names, numbers and dates, which follow from a seed and nothing else."""
# ruff: noqa: SIM905

import hashlib
from collections.abc import Callable
from datetime import date, timedelta
from math import gcd, prod

from brainsweep.errors import FixtureError
from brainsweep.records.fixture import Fixture

Scalar = str | int | date

_ONSETS = "b bl br d dr j k kl kr l m n p pl pr qu r sk sn t tr v z zw".split()
_VOWELS = "a e i o u".split()
_CLUSTERS = "lb lk lm lv mb mp nd nv nz rb rd rl rm rv rz sk sp zb zl zm".split()
_LINKS = "b d l m r v z".split()
_ENDINGS = "k l m n sk th v x".split()
_WORD = (_ONSETS, _VOWELS, _CLUSTERS, _VOWELS, _LINKS, _VOWELS, _ENDINGS)
_GIVEN_NAME = (_ONSETS, _VOWELS, _CLUSTERS, "a ia o en is et".split())
# A syllable longer than any other invented word, so that no document can hold one by chance.
_CANARY = (*_WORD[:3], *_WORD[1:])
_CAPITALS = list("BCDFGHJKLMNPQRTVWXZ")
_NUMBERS = [str(number) for number in range(2200, 10_000)]  # none reads as a year
_FIRST_DAY = date(2011, 1, 1)


def _spelt(*parts: list[str], finish: Callable[[str], Scalar] = str) -> "_Kind":
    def spell(index: int) -> Scalar:
        chosen = []
        for options in parts:
            index, choice = divmod(index, len(options))
            chosen.append(options[choice])
        return finish("".join(chosen))

    return prod(map(len, parts)), spell


_Kind = tuple[int, Callable[[int], Scalar]]  # how many there are, and the one at an index
KINDS: dict[str, _Kind] = {
    "WORD": _spelt(*_WORD),
    "NUMBER": _spelt(_NUMBERS, finish=int),
    "NAME": _spelt(*_GIVEN_NAME, [" "], *_WORD, finish=str.title),
    "PLACE": _spelt(*_WORD, finish=str.title),
    "COMPANY": _spelt(*_WORD, finish=str.title),
    "CODE": _spelt(_CAPITALS, _CAPITALS, _NUMBERS),
    "DATE": (12 * 365, lambda index: _FIRST_DAY + timedelta(index)),
}


class Inventor:
    """Draws values for one fixture, none of them twice."""

    def __init__(self, seed: int, case_id: str, repetition: int, attempt: int = 0) -> None:
        self._key = f"{seed}/{case_id}/{attempt}"
        self._repetition = repetition
        self._taken: set[Scalar] = set()
        self._rolls = 0

    def invent(self, kind: _Kind, name: str) -> Scalar:
        """Repetitions step through the kind's values, so they differ until those run out."""
        size, spell = kind
        for retry in range(200):
            step, start = divmod(self._hash(f"{name}/{retry}"), size)
            while gcd(step, size) != 1:
                step += 1
            value = spell((start + step * self._repetition) % size)
            same = value.lower() if isinstance(value, str) else value
            if same not in self._taken:
                self._taken.add(same)
                return value
        raise FixtureError(f"no unused value is left for <{name}>: widen its range")

    def roll(self, sides: int) -> int:
        self._rolls += 1
        return self._hash(f"{self._repetition}/{self._rolls}") % sides

    def _hash(self, name: str) -> int:
        digest = hashlib.blake2b(f"{self._key}/{name}".encode(), digest_size=24).digest()
        return int.from_bytes(digest)


_CANARIES = _spelt(*_CANARY)


def canaries(fixture: Fixture, seed: int, count: int = 2) -> tuple[str, ...]:
    """Words for the planted session's answers."""
    inventor = Inventor(seed, fixture.case_id, fixture.repetition)
    return tuple(str(inventor.invent(_CANARIES, f"CANARY_{number}")) for number in range(count))
