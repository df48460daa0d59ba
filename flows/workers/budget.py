"""Divides --max-cost among the workers."""

import math
from dataclasses import dataclass


@dataclass
class _Account:
    spent: float = 0.0
    committed: float = 0.0  # with what its trials under way are likely to cost
    allowed: float = 0.0  # by the last order that it is known to have
    offered: float = 0.0  # by an order that it may have by now

    @property
    def exposure(self) -> float:
        return max(self.committed, self.allowed, self.offered)


class Budget:
    """Says how much each worker may spend, so that together they keep to the limit.

    A worker's allowance goes to another only once it has reported on a smaller one.
    """

    def __init__(self, limit: float | None, workers: int, spent: float = 0.0) -> None:
        """`spent` is what went before the workers began."""
        self._limit = limit or math.inf
        self._accounts = [_Account() for _ in range(workers)]
        self._spent_by_others = spent

    @property
    def spent(self) -> float:
        return self._spent_by_others + sum(account.spent for account in self._accounts)

    @property
    def reached(self) -> bool:
        # Sums of prices miss a round limit by a rounding error.
        return self.spent >= self._limit * (1 - 1e-9)

    def allowance(self, worker: int) -> float:
        """The total that this worker may commit to, to be sent to it now."""
        if self._limit == math.inf:
            return math.inf
        accounts, own = self._accounts, self._accounts[worker]
        left = self._limit - self._spent_by_others
        fair = own.committed + (left - sum(one.committed for one in accounts)) / len(accounts)
        own.offered = min(fair, left - sum(one.exposure for one in accounts if one is not own))
        return own.offered

    def hear(self, worker: int, spent: float, committed: float) -> None:
        """Record the worker's answer to the last allowance."""
        offered = self._accounts[worker].offered
        self._accounts[worker] = _Account(spent, committed, offered, offered)

    def forget(self, worker: int) -> None:
        """Close the account of a worker that died. What it spent still counts."""
        self._spent_by_others += self._accounts[worker].spent
        self._accounts[worker] = _Account()
