import asyncio
from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainsweep.flows.workers.shards import ShardQueue, workers_worth_starting
from support.endpoint import answering
from support.sweeps import planned


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    models = ["baseline/retriever", "baseline/leaker", "baseline/guesser"]
    return planned(tmp_path_factory.mktemp("store"), model=models).plan


@given(
    slots=st.integers(1, 5000), workers=st.integers(1, 5), chance=st.randoms(use_true_random=True)
)
def test_every_trial_is_dealt_once_and_a_fixture_to_one_worker(plan, slots, workers, chance):
    dealer = ShardQueue(replace(plan, cases=(replace(plan.cases[0], repetitions=slots),)), workers)
    lanes = [(worker, model) for worker in range(workers) for model in plan.models]
    dealt, owners = defaultdict(list), defaultdict(set)

    while lanes:
        worker, model = lane = chance.choice(lanes)
        if (shard := dealer.next(worker, model)) is None:
            lanes.remove(lane)
            continue
        dealt[model] += shard.slots
        owners[shard.slots].add(worker)

    assert [sorted(dealt[model]) for model in plan.models] == [list(range(slots))] * 3
    assert {len(workers) for workers in owners.values()} == {1}


@pytest.mark.parametrize(
    ("settings", "workers"),
    [
        ({"model": "baseline/retriever", "repetitions": 10}, 1),
        ({"model": "baseline/retriever"}, 10),
        ({"model": "openai/a"}, 1),
        ({"model": "openai/a", "concurrency": 1000}, 4),
        ({"model": "openai/a", "concurrency": 1000, "repetitions": 4000}, 2),
        ({"model": "openai/a", "concurrency": 200, "judge": "openai/b"}, 2),
        ({"model": ["openai/a", "baseline/retriever"]}, 20),
    ],
)
def test_no_worker_is_started_only_to_wait(settings, workers, endpoint, tmp_path):
    run = planned(tmp_path, **{"repetitions": 20_000} | settings)
    assert workers_worth_starting(run.plan, run.config) == workers


async def test_a_model_that_hangs_holds_up_no_other(sweep, endpoint):
    async def last(body):
        while endpoint.calls["honest"] < 2 * 150:
            await asyncio.sleep(0.02)
        return answering()(body)

    endpoint.scripts["last"] = last

    swept = await sweep(
        model=["openai/last", "openai/honest"], generator="openai/generator", repetitions=150
    )

    assert [row["status"] for row in swept.trials] == ["passed"] * 300
    assert endpoint.calls["generator"] == 150
