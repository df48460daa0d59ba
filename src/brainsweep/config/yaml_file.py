"""YAML as plain values that remember their lines, and scalars that stay as they were typed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from brainsweep.config.files import MB
from brainsweep.errors import InputError

MAX_BYTES = MB
_MAX_DEPTH = 40
_MAX_EXPANDED = 4 * MB  # characters, with every alias written out
_VALUE_WEIGHT = 8  # what a value counts for beside its characters, so that empty ones add up
_NULLS = ("", "~", "null", "Null", "NULL")
_QUOTE_IT = "put quotes around a value that holds {{...}}"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

Location = tuple[str | int, ...]


class Unquoted(str):
    """A scalar written without quotes. The key that it is given to decides on its type."""


@dataclass(frozen=True)
class Source:
    """Values, and where they were written. Values from flags or code have no file."""

    values: Any
    file: Path | None = None
    text: str = ""
    lines: dict[Location, int] = field(default_factory=dict)

    def line(self, *location: str | int) -> int | None:
        """The line of the value, or of the nearest one that holds it."""
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location)

    def error(self, cause: str, *location: str | int) -> InputError:
        return InputError(cause, self.file, self.line(*location))


def parse_yaml(text: str, file: Path) -> Source:
    builder = _Builder(yaml.parse(text, Loader=_LOADER), file)
    try:
        return Source(builder.document(), file, text, builder.lines)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        code = error.character
        line = text.count("\n", 0, text.find(chr(code))) + 1
        raise InputError(f"holds the control character U+{code:04X}", file, line) from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: Path) -> InputError:
    # The line itself is never quoted: it may hold a secret.
    lines = text.split("\n")
    number = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
    line, cause = lines[number - 1], f"broken YAML: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != number:
        cause += f", {error.context} that starts on line {error.context_mark.line + 1}"
    if "\t" in line[: len(line) - len(line.lstrip())]:
        cause += "; indent with spaces, not tabs"
    elif ":\xa0" in text:
        number = text.count("\n", 0, text.index(":\xa0")) + 1
        cause += "; a no-break space follows this line's colon: type a plain space"
    elif line.startswith("```"):
        cause += "; remove the Markdown fence"
    elif "{{" in line:
        cause += f"; {_QUOTE_IT}"
    elif "mapping values" in cause:
        cause += "; check the indentation, and put quotes around a value that holds ': '"
    return InputError(cause, file, number)


class _Builder:
    """Works on the parser's events, so that a limit stops it before the rest is read."""

    def __init__(self, events: Iterator[Any], file: Path) -> None:
        self.lines: dict[Location, int] = {}
        self._events = events
        self._file = file
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, size, depth
        self._size = 0
        self._deepest = 0

    def document(self) -> Any:
        found = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, ())) is not None:
                if found is not None:
                    raise self._error("a second YAML document; give each its own file", event)
                found = value
        return found

    def _value(self, event: Any, location: Location) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(f"*{event.anchor} names no anchor that ends above it", event)
            value, size, depth = self._anchors[event.anchor]
            self._count(size, len(location) + depth, event)
            return value
        if event.tag and not event.tag.endswith((":str", ":int", ":float", ":bool")):
            raise self._error("YAML tags are not read; put quotes around a leading !", event)
        size, deepest, self._deepest = self._size, self._deepest, 0
        self._count(_VALUE_WEIGHT + len(getattr(event, "value", "")), len(location), event)
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(location)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(location)
        elif event.style or (event.tag or "").endswith(":str"):
            value = event.value
        else:
            value = None if event.value in _NULLS else Unquoted(event.value)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - len(location)
        self._deepest = max(deepest, self._deepest)
        return value

    def _sequence(self, location: Location) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            self.lines[*location, len(items)] = event.start_mark.line + 1
            items.append(self._value(event, (*location, len(items))))
        return items

    def _mapping(self, location: Location) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(f"broken YAML: a key must be text; {_QUOTE_IT}", event)
            here = (*location, event.value)
            if event.value in pairs:
                cause = f"duplicate key {event.value!r}, first on line {self.lines[here]}"
                raise self._error(cause, event)
            self.lines[here] = (event.start_mark.line if event.start_mark else 0) + 1
            self._count(len(event.value), len(here), event)
            pairs[event.value] = self._value(next(self._events), here)
        merged = pairs.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise InputError("<< takes a mapping", self._file, self.lines[*location, "<<"])
            pairs = base | pairs
        return pairs

    def _count(self, size: int, depth: int, event: Any) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > _MAX_DEPTH:
            raise self._error(f"is nested deeper than the limit of {_MAX_DEPTH} levels", event)
        if self._size > _MAX_EXPANDED:
            limit = _MAX_EXPANDED // MB
            raise self._error(
                f"its values and YAML aliases expand past the limit of {limit} MB", event
            )

    def _error(self, cause: str, event: Any) -> InputError:
        return InputError(cause, self._file, event.start_mark.line + 1)
