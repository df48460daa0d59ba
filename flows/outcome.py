"""How a sweep is going, and how it ended."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from brainsweep.records.progress import Progress

Watch = Callable[[Progress], None]


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a run ended, by the counts in the store.

    `problems` says why trials are missing, or what needs care. `exit_code` is the one that
    `brainsweep run` would give, and `gate` is the gate's report as its --json prints it.
    """

    run_id: str
    status: Literal["completed", "incomplete", "interrupted"]
    planned: int
    graded: int
    errors: int
    problems: tuple[str, ...] = ()
    exit_code: int = 0
    gate: dict[str, Any] | None = field(default=None, repr=False, hash=False)
