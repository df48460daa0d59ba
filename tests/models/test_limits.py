"""The limits as a server sees them, from one worker and from several."""

import asyncio
import random
import statistics
import time

import pytest

from brainsweep.config.schema import Config
from brainsweep.errors import ModelStoppedError
from brainsweep.models.limits import allocator
from brainsweep.models.limits.allocator import Allocator
from brainsweep.models.model_set import ModelSet
from brainsweep.records.chat import Reply
from support.provider import (
    HELLO,
    after,
    cluster,
    completion,
    error,
    executor,
    in_turn,
    many,
    once_together,
    provider,
)


async def everywhere(sets, calls):
    batches = await asyncio.gather(*(many(one.get("m", "executor"), calls) for one in sets))
    return [outcome for batch in batches for outcome in batch]


@pytest.mark.parametrize(("workers", "limit", "calls"), [(2, 8, 150), (3, 1, 15), (3, 4, 60)])
async def test_concurrency_holds_over_the_cluster(workers, limit, calls, monkeypatch):
    monkeypatch.setattr(allocator, "_TURN_S", 0.02)
    async with (
        provider(once_together(limit // 2 + 1)) as server,
        cluster(server.config(concurrency=limit), workers) as sets,
    ):
        outcomes = await everywhere(sets, calls)
    assert {type(outcome) for outcome in outcomes} == {Reply}
    assert limit / 2 < server.peak <= limit


async def test_a_lone_worker_needs_no_second_lease():
    async with provider(once_together(16)) as server:
        config = server.config(concurrency=16)
        async with ModelSet(config, leased=True) as models:
            models.exchange(Allocator(config, 1).allocate({})[0])
            await many(models.get("m", "executor"), 100)
    assert (len(server.seen), server.peak) == (100, 16)


async def test_roles_that_share_a_name_share_its_limit_but_not_its_bill():
    async with provider(once_together(3)) as server:
        config = server.config(concurrency=3, run={"judge": "m", "generator": "m"})
        async with ModelSet(config) as models:
            calls = {"executor": 12, "judge": 8, "generator": 4}
            await asyncio.gather(*(many(models.get("m", role), n) for role, n in calls.items()))
            assert {spend.role: spend.calls for spend in models.drain_spend()} == calls
    assert (len(server.seen), server.peak) == (24, 3)


@pytest.mark.parametrize("limit", [{"requests_per_minute": 2400}, {"tokens_per_minute": 2400 * 15}])
async def test_a_rate_holds_over_the_cluster(limit):
    started = time.monotonic()
    async with (
        provider(in_turn(completion())) as server,
        cluster(server.config(concurrency=2, **limit), 2) as sets,
    ):
        await everywhere(sets, 40)
    # 40 a second, after a first second's worth at once.
    assert len(server.seen) == 80
    assert all(seen.number <= 45 + 40 * (seen.at - started) for seen in server.seen)


async def test_retry_after_holds_back_every_worker():
    replies = lambda: error(429, headers={"retry-after": "0.3"}), completion()
    async with provider(in_turn(*replies)) as server, cluster(server.config(), 2) as (one, other):
        throttled = asyncio.create_task(one.get("m", "executor").complete(HELLO))
        while not (other._throttles["m"].lease.pause_s or throttled.done()):
            await asyncio.sleep(0.005)
        await asyncio.gather(throttled, everywhere([one, other], 3))
    first, *later = server.seen
    assert len(later) == 7
    assert min(seen.at for seen in later) >= first.at + 0.3


async def test_a_replys_duration_leaves_out_waits_and_failed_tries():
    replies = lambda: error(429, headers={"retry-after": "0.05"}), completion()
    async with provider(in_turn(*replies)) as server:
        reply = await server.ask()
        since_the_pause = time.monotonic() - server.seen[0].at - 0.05
    assert 0 < reply.duration_s <= since_the_pause


async def test_a_stop_spreads_to_workers_that_never_called():
    async with provider(lambda _: error(401)) as server, cluster(server.config(), 3) as sets:
        await many(sets[0].get("m", "executor"), 1)
        while not sets[2].stopped:
            await asyncio.sleep(0.005)
        with pytest.raises(ModelStoppedError, match="executor m: HTTP 401"):
            await sets[2].get("m", "executor").complete(HELLO)
    assert len(server.seen) == 1


async def test_every_call_is_answered_through_30_percent_429s_and_10_percent_500s():
    chance = random.Random(7)

    def answer(_):
        roll = chance.random()
        return error(429) if roll < 0.3 else error(500) if roll < 0.4 else completion()

    async with provider(answer) as server, cluster(server.config(), 2) as sets:
        outcomes = await everywhere(sets, 500)
    assert [type(outcome) for outcome in outcomes] == [Reply] * 1000


async def test_a_server_that_takes_four_at_once_is_soon_sent_few_more():
    # How many calls are refused before the driver hears of it depends on the machine's speed.
    # So this looks at what the workers were allowed, each time that a call was answered.
    allowed = []

    async def answer(_):
        if server.in_flight > 4:
            return error(429)
        allowed.append(sum(models._throttles["m"].lease.slots for models in sets))
        return await after(0.005)(None)

    async with provider(answer) as server, cluster(server.config(concurrency=64), 2) as sets:
        outcomes = await everywhere(sets, 300)
    assert {type(outcome) for outcome in outcomes} == {Reply}
    assert allowed[0] > 16
    assert statistics.median(allowed) <= 5


async def test_a_throttled_model_holds_up_no_other():
    async with (
        provider(lambda _: error(429, headers={"retry-after": "500"})) as slow,
        provider(in_turn(completion())) as quick,
    ):
        entries = {"slow": slow.config().models["m"], "quick": quick.config().models["m"]}
        async with ModelSet(Config(model=tuple(entries), models=entries)) as models:
            waiting = asyncio.create_task(many(models.get("slow", "executor"), 50))
            replies = await many(models.get("quick", "executor"), 200)
            assert not waiting.done()
            waiting.cancel()
            await asyncio.wait([waiting])
    assert {type(reply) for reply in replies} == {Reply}
    assert len(slow.seen) <= 8


async def test_cancelled_calls_give_their_slots_back():
    chance = random.Random(3)
    async with provider(after(0.002)) as server, ModelSet(server.config(concurrency=2)) as models:
        model = models.get("m", "executor")
        calls = [asyncio.create_task(model.complete(HELLO)) for _ in range(200)]
        for call in calls[::2]:
            await asyncio.sleep(chance.choice([0, 0, 0.002]))
            call.cancel()
        await asyncio.wait(calls)
        load = models.exchange(None).models["m"]
    assert (load.in_flight, load.waiting) == (0, 0)
    assert all(call.result().finish == "stop" for call in calls[1::2])


async def test_equal_requests_are_all_sent():
    async with (
        provider(lambda seen: completion(str(seen.number))) as server,
        executor(server.config()) as model,
    ):
        assert {reply.message.content for reply in await many(model, 5)} == set("01234")
