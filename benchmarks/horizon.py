"""The size of the horizon suite's instances, and the CPU time that generating one takes."""

import time
from statistics import median

from brainsweep.suites.horizon.families import (
    FAMILIES,
    horizon_case,
    horizon_fixture,
    reading_tokens,
)

SEEDS = 21


def main() -> None:
    print("family, level, pages, tokens to read for one question, questions, median ms, most ms")
    for family in FAMILIES:
        for level in (1, 6, 10):
            case, spent = horizon_case(family, level, ""), []
            for seed in range(SEEDS):
                began = time.thread_time()
                fixture = horizon_fixture(case, token="bs000000n0x", repetition=1, seed=seed)
                spent.append(1000 * (time.thread_time() - began))
            figures = (len(fixture.documents), *reading_tokens(case), median(spent), max(spent))
            print(family, level, *map(round, figures), sep=", ")


if __name__ == "__main__":
    main()
