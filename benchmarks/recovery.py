"""Breaks things under a sweep into MinIO, and counts what was lost or paid for twice.

PYTHONPATH=tests python -m benchmarks.recovery [actor driver node store soak]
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

SOAK_KILLS = 20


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


def soak(chaos: Chaos, chance: random.Random) -> None:
    kills = chance.choices(["actor", "driver", "store"], [3, 1, 1], k=SOAK_KILLS)
    for victim in kills:
        judged = chaos.endpoint.calls["lenient"] / chaos.trials
        chaos.reach(judged + chance.uniform(0.01, 0.07))
        if victim == "actor":
            chaos.kill_actor(chance.choice)
        elif victim == "driver":
            chaos.kill_driver()
            chaos.resume()
        else:
            chaos.stop_store(chance.uniform(1, 3))
    print("  killed:", {victim: kills.count(victim) for victim in sorted(set(kills))})


SCENARIOS = {scenario.__name__: scenario for scenario in (actor, driver, node, store, soak)}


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
            endpoint = stack.enter_context(Endpoint(given.latency))
            minio = stack.enter_context(Minio(folder))
            os.environ.update(minio.env, XDG_CACHE_HOME=str(folder / "cache"))
            cluster = stack.enter_context(ray_cluster(folder)) if name in ("node", "soak") else None
            chaos = stack.enter_context(Chaos(folder, endpoint, minio, given.trials, cluster))
            started = time.monotonic()
            chaos.start()
            SCENARIOS[name](chaos, random.Random(given.seed))
            code, tally = chaos.driver.wait(900), chaos.tally()
            print(
                f"{name}: exit {code} after {time.monotonic() - started:.0f} s, {tally}", flush=True
            )
            counts = {tally.rows, tally.distinct, tally.passed, tally.with_transcript}
            whole &= counts == {given.trials} and tally.repeated_calls <= tally.allowed_calls
    raise SystemExit(0 if whole else 1)


if __name__ == "__main__":
    main()
