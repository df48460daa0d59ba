"""How many calls a model is sent at once: fewer while it answers 429, then more again."""

_SMALLEST_SAMPLE = 16
_TOLERATED = 0.1
# Up to this share, 429s that go on at one call in flight are taken to be scattered.
_MOST_SCATTERED = 0.6
_RETEST_S = 300
_MOST_CAUTION = 16


class Window:
    """The number of calls that a model is sent at once.

    Halves when over a tenth of the calls are throttled, and otherwise grows by a quarter.

    Shared endpoints throttle a share of all calls whatever our load. Narrowing cannot help there,
    so a window that has shrunk to one in vain opens fully, for as long as the share stays put.
    """

    def __init__(self, limit: int) -> None:
        self.size = self._limit = limit
        self.scattered = self._just_narrowed = False
        self._answered = self._throttled = 0
        self._retest_at = float("-inf")
        # A size that was throttled is tried again ever more rarely, and left by a shorter step.
        self._too_wide, self._caution = limit + 1, 1

    def observe(self, answered: int, throttled: int, now: float) -> None:
        if self._just_narrowed:  # These calls were sent before the workers heard of it.
            self._just_narrowed = False
            return
        self._answered += answered
        self._throttled += throttled
        seen = self._answered + self._throttled
        sample = max(self.size, _SMALLEST_SAMPLE * (4 if self.scattered else 1))
        share = self._throttled / max(seen, sample)
        if share > _TOLERATED and self.size > 1 and not self.scattered:
            again = self.size >= self._too_wide
            self._caution = min(_MOST_CAUTION, self._caution * 2) if again else 2
            self._too_wide = self.size
            self.size = self.size * 3 // 4 if again else self.size // 2
            self._just_narrowed = True
        elif seen < sample:
            return
        elif share <= _TOLERATED:
            if self.size + 1 == self._too_wide <= self._limit and seen < sample * self._caution:
                return
            ceiling = self._too_wide - 1 if self.size < self._too_wide else self._limit
            step = max(1, min(self.size // 4, ceiling - self.size))
            self.scattered, self.size = False, min(self._limit, self.size + step)
        elif share > _MOST_SCATTERED:
            if self.scattered:
                self.scattered, self.size, self._retest_at = False, 1, now + _RETEST_S
        elif now >= self._retest_at:
            self.scattered, self.size = True, self._limit
        self._answered = self._throttled = 0
