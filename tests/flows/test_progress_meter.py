from collections import Counter

from brainsweep.flows.workers.progress_meter import ProgressMeter
from support.sweeps import planned

FAST, SLOW = "baseline/retriever", "baseline/leaker"


def test_the_time_left_is_the_slowest_models_and_leaves_out_earlier_work(tmp_path):
    pace = ProgressMeter(planned(tmp_path, model=[FAST, SLOW], repetitions=100).plan)

    def left(fast, slow, now, stopped=()):
        counts = Counter({(FAST, "passed"): fast, (SLOW, "failed"): slow})
        return pace.progress(counts, stopped, now).seconds_left

    assert left(50, 50, now=0) is None
    assert left(90, 50, now=10) is None
    assert left(90, 50, now=10, stopped=[SLOW]) == 2.5
    assert left(100, 52, now=20) == 480
