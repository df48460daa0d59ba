from collections import Counter

from brainsweep.flows.workers.progress_meter import ProgressMeter
from support.history import make_plan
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


def test_the_count_does_not_go_back_when_a_worker_is_lost():
    meter = ProgressMeter(make_plan({"m": {"A": "P" * 20}}))
    counts = [Counter({("m", "passed"): passed}) for passed in (12, 7, 13)]
    assert [meter.progress(each, (), 1.0).done for each in counts] == [12, 12, 13]
