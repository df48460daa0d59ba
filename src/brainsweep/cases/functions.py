"""What an expression under `values` may call, and how its result is written."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, TypeVar

from brainsweep.cases.spellings import MONTHS
from brainsweep.cases.values import Inventor, Scalar
from brainsweep.errors import FixtureError

Value = Scalar | list[Scalar]
MAX_TEXT = 5_000_000

_Item = TypeVar("_Item")
_DATE_STYLES = {
    "en": "{day} {name} {year}",
    "us": "{name} {day}, {year}",
    "iso": "{year}-{month:02}-{day:02}",
    "de": "{day}. {name} {year}",
    "es": "{day} de {name} de {year}",
    "fr": "{day} {name} {year}",
    "ja": "{year}年{month}月{day}日",
}


def show(value: Value) -> str:
    """A list is written one item to a line."""
    if isinstance(value, list):
        lines = list(map(show, value))
        if sum(map(len, lines)) > MAX_TEXT:
            raise FixtureError(f"a list comes to more than {MAX_TEXT:,} characters")
        return "\n".join(lines)
    return _written(value, "en") if isinstance(value, date) else str(value)


def shuffled(items: Sequence[_Item], inventor: Inventor) -> list[_Item]:
    # Not random.shuffle, which may change between versions of Python.
    return sorted(items, key=lambda _: inventor.roll(2**64))


def call(name: str, arguments: list[Any], inventor: Inventor) -> Any:
    if name == "shuffle":
        return shuffled(arguments, inventor)
    if name == "pick":
        return shuffled(arguments, inventor)[0]
    if name in _OF_MANY:
        return _OF_MANY[name](arguments)
    if name in _OF_ONE:
        return _OF_ONE[name](*arguments)
    known = sorted(["number", "pick", "repeat", "shuffle", *_OF_MANY, *_OF_ONE])
    raise ValueError(f"no function {name} takes these arguments; there are {', '.join(known)}")


def _written(day: date, style: str) -> str:
    if not isinstance(day, date) or style not in _DATE_STYLES:
        raise ValueError(f"written() takes a date and one of {', '.join(_DATE_STYLES)}")
    name = MONTHS.get(style, MONTHS["en"]).split()[day.month - 1]
    return _DATE_STYLES[style].format(day=day.day, month=day.month, year=day.year, name=name)


def _grouped(number: int, separator: str = ",") -> str:
    if not isinstance(number, int) or len(separator) != 1:
        raise ValueError("grouped() takes a number and one character")
    return f"{number:,}".replace(",", separator)


def _lookalike(word: str) -> str:
    """The word with its last vowel changed."""
    vowels = "aeiou"
    places = [place for place, letter in enumerate(word) if letter in vowels]
    if not places:
        raise ValueError("lookalike() takes a word with a vowel in it")
    last = places[-1]
    return word[:last] + vowels[vowels.index(word[last]) - 2] + word[last + 1 :]


_OF_MANY: dict[str, Callable[[list[Any]], Any]] = {
    "sum": sum,
    "min": min,
    "max": max,
    "sorted": sorted,
}
_OF_ONE: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "written": _written,
    "grouped": _grouped,
    "lookalike": _lookalike,
}
