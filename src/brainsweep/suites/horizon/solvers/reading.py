"""What a solver is given, and the strict reading that all solvers share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Literal, TypeVar

# A solver can be told to cut one of two corners, to prove that doing so fails.
Shortcut = Literal["ignores_amendments", "stops_early"]

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
NAME = r"[A-Z][a-z]+"
DATE = r"\d+ [A-Z][a-z]+ \d{4}"


class AmbiguousError(Exception):
    """The text cannot be read, or can be read in two ways."""


@dataclass(frozen=True, slots=True)
class Turn:
    """A question, and the listed lines of the pages that were retrieved for it."""

    question: str
    lines: Sequence[str]


# Takes the conversation so far, and answers its last question. None abstains.
Solver = Callable[[Sequence[Turn], Shortcut | None], int | set[str] | None]


def find(pattern: str, text: str) -> re.Match[str]:
    if found := re.search(pattern, text):
        return found
    raise AmbiguousError(f"cannot read {text!r}")


def maybe(pattern: str, text: str) -> str | None:
    """The pattern's first group, if the text has it."""
    return found[1] if (found := re.search(pattern, text)) else None


def record(facts: dict[_Key, _Value], key: _Key, value: _Value) -> None:
    if facts.setdefault(key, value) != value:
        raise AmbiguousError(f"the pages disagree on {key}")


@lru_cache(maxsize=4096)
def day_of(text: str) -> date:
    return datetime.strptime(text, "%d %B %Y").date()
