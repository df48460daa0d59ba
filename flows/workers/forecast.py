"""What the trials under way on one worker are likely to cost."""

from collections import Counter, defaultdict

from brainsweep.records.results import Trial


class Forecast:
    """Predicts what the trials under way will cost, from those that have ended.

    It goes model by model, and by graded trials only: an error says nothing of the cost.
    """

    def __init__(self) -> None:
        self._running: Counter[str] = Counter()
        self._graded: Counter[str] = Counter()
        self._cost: defaultdict[str, float] = defaultdict(float)

    def began(self, model: str) -> None:
        self._running[model] += 1

    def ended(self, model: str, trial: Trial | None) -> None:
        self._running[model] -= 1
        if trial is not None and trial.status != "error":
            self._graded[model] += 1
            self._cost[model] += (trial.cost_usd or 0) + (trial.judge_cost_usd or 0)

    def awaits_first(self, model: str) -> bool:
        """Whether a trial is under way, and nothing yet says what one costs."""
        return self._running[model] > 0 and not self._graded[model]

    def under_way_usd(self, spent_usd: float) -> float:
        # The rest, mainly the generator's calls, is spread over all trials.
        rest = max(0.0, spent_usd - sum(self._cost.values())) / max(self._graded.total(), 1)
        return sum(
            running * (self._cost[model] / max(self._graded[model], 1) + rest)
            for model, running in self._running.items()
        )
