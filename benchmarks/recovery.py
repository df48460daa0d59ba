"""Breaks things under a sweep into MinIO, and counts what was lost or paid for twice.

PYTHONPATH=tests python -m benchmarks.recovery [actor driver node store frozen soak]
"""

import argparse
import os
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from support.chaos import Chaos
from support.endpoint import Endpoint
from support.minio import Minio
from support.ray_cluster import ray_cluster

SOAK_KILLS = 200
SOAK_TRIALS, SOAK_LATENCY_S = 24_000, 0.15


def actor(chaos: Chaos, _: random.Random) -> None:
    chaos.reach(0.5)
    chaos.kill_actor()


def driver(chaos: Chaos, _: random.Random) -> None:
    chaos.reach(0.5)
    print(f"  the last call came {chaos.kill_driver():.1f} s after the driver was killed")
    chaos.resume()


def node(chaos: Chaos, _: random.Random) -> None:
    chaos.reach(0.5)
    chaos.kill_node()


def store(chaos: Chaos, _: random.Random) -> None:
    chaos.reach(0.3)
    chaos.stop_store(20)


def frozen(chaos: Chaos, _: random.Random) -> None:
    chaos.reach(0.3)
    chaos.freeze_actor(90)


def soak(chaos: Chaos, chance: random.Random) -> None:
    faults = {"actor": 8, "freeze": 5, "compact": 5, "driver": 1.5, "store": 0.5}
    kills = chance.choices(list(faults), list(faults.values()), k=SOAK_KILLS)
    for victim in kills:
        judged = chaos.endpoint.calls["lenient"]
        chaos.reach((judged + chance.uniform(10, 50)) / chaos.trials)
        if victim == "actor":
            chaos.kill_actor(chance.choice)
        elif victim == "freeze":
            chaos.freeze_actor(chance.uniform(0.2, 2), chance.choice)
        elif victim == "compact":
            chaos.kill_compact(chance.uniform(0, 1))
        elif victim == "driver":
            chaos.kill_driver()
            chaos.resume()
        else:
            chaos.stop_store(chance.uniform(1, 3))
    chaos.endpoint.latency = 0
    print("  killed:", {victim: kills.count(victim) for victim in faults})


SCENARIOS = {one.__name__: one for one in (actor, driver, node, store, frozen, soak)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--latency", type=float, default=0.05)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    whole = True
    for name in given.scenarios:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            soaking = name == "soak"
            trials = SOAK_TRIALS if soaking else given.trials
            endpoint = stack.enter_context(Endpoint(SOAK_LATENCY_S if soaking else given.latency))
            minio = stack.enter_context(Minio(folder))
            os.environ.update(minio.env, XDG_CACHE_HOME=str(folder / "cache"))
            cluster = stack.enter_context(ray_cluster(folder)) if name in ("node", "soak") else None
            chaos = stack.enter_context(Chaos(folder, endpoint, minio, trials, cluster))
            started = time.monotonic()
            chaos.start()
            SCENARIOS[name](chaos, random.Random(given.seed))
            code, tally = chaos.driver.wait(900), chaos.tally()
            print(
                f"{name}: exit {code} after {time.monotonic() - started:.0f} s, {tally}", flush=True
            )
            for line in chaos.driver.stderr.splitlines():
                if "lower bound" in line:
                    print(f"  it said: {line}")
            counts = {tally.rows, tally.distinct, tally.passed, tally.with_transcript}
            whole &= counts == {trials} and tally.repeated_calls <= tally.allowed_calls
    raise SystemExit(0 if whole else 1)


if __name__ == "__main__":
    main()
