"""What the statistics are computed from."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Counts:
    """Trials of one model on one case. Those neither graded nor in error have not run."""

    planned: int = 0
    graded: int = 0
    errors: int = 0
    passes: int = 0
    critical: int = 0
    proven: int = 0  # critical failures that are a proven leak or invented source

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.planned + other.planned,
            self.graded + other.graded,
            self.errors + other.errors,
            self.passes + other.passes,
            self.critical + other.critical,
            self.proven + other.proven,
        )

    @property
    def rate(self) -> float:
        return self.passes / self.graded

    @property
    def worst_rate(self) -> float:
        return self.passes / self.planned

    @property
    def best_rate(self) -> float:
        return (self.passes + self.planned - self.graded) / self.planned


NO_TRIALS = Counts()
