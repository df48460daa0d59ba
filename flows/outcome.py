"""How a sweep is going, and how it ended."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from brainsweep.records.progress import Progress

Watch = Callable[[Progress], None]


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a run ended, by the counts in the store.

    `problems` says why trials are missing, or what needs care.
    """

    run_id: str
    status: Literal["completed", "incomplete", "interrupted"]
    planned: int
    graded: int
    errors: int
    problems: tuple[str, ...] = ()
