"""What a run is to do. It is stored before any work, and is all that resuming needs."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from brainsweep.records.case import Case
from brainsweep.records.fixture import Document
from brainsweep.records.results import GRADER_VERSION

RunKind = Literal["sweep", "confirmation", "regrade"]


@dataclass(frozen=True, slots=True)
class PlannedCase:
    """A case, with how often and on which models a run tests it."""

    case: Case
    fingerprint: str  # changes when anything that bears on the case's results does
    repetitions: int
    models: tuple[str, ...]  # the plan's models; fewer in a confirmation


@dataclass(frozen=True)
class Plan:
    """Everything that a run is to do.

    Fixtures are numbered by `slot`, case after case, so no list of trials is ever built.
    """

    run_id: str
    name: str
    started_at: datetime
    seed: int
    models: tuple[str, ...]
    generator: str
    judge: str
    generator_fingerprint: str
    judge_fingerprint: str
    cases: tuple[PlannedCase, ...]
    settings: Mapping[str, Any]  # the Config as JSON, without secrets
    noise_folders: Mapping[str, tuple[Document, ...]] = field(default_factory=dict)  # by Case.noise
    kind: RunKind = "sweep"
    parent_run_id: str | None = None  # the run that this one confirms or grades again
    grader: int = GRADER_VERSION  # of the release that planned it

    @cached_property
    def _first_slots(self) -> list[int]:
        return list(accumulate((planned.repetitions for planned in self.cases), initial=0))

    @property
    def slots(self) -> int:
        return self._first_slots[-1]

    @property
    def planned(self) -> int:
        return sum(planned.repetitions * len(planned.models) for planned in self.cases)

    def locate(self, slot: int) -> tuple[PlannedCase, int]:
        """The case and the repetition, counted from 1, of a slot."""
        index = bisect_right(self._first_slots, slot) - 1
        return self.cases[index], slot - self._first_slots[index] + 1

    def trial_id(self, slot: int, model: str) -> str:
        return f"{self.run_id}.{slot}.{self.models.index(model)}"


def run_of(trial_id: str) -> str:
    return trial_id.partition(".")[0]
