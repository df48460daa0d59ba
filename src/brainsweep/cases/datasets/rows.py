"""A row of a dataset, whatever the format of its file."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brainsweep.errors import InputError

HEADER_WITHIN = 20  # lines


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a dataset's file."""

    line: int  # where the format has no lines, the row's number
    cells: dict[str, Any]  # by column_key; text, None, booleans, and lists and dicts of them


def column_key(name: str) -> str:
    """A column's name without the letter case and spacing that spreadsheets vary."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def known(names: Iterable[str], wanted: Collection[str]) -> int:
    """How many wanted columns a line names. The header is the first line to name the most."""
    return len(set(names).intersection(wanted))


def check_header(names: Sequence[str], wanted: Collection[str], path: Path, line: int) -> None:
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise InputError(f"has two columns named {twice[0]!r}", path, line)
