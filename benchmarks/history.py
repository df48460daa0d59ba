"""How fast a year of history answers: `brainsweep sql`, whole command, on a folder and on S3.

    python -m benchmarks.history FOLDER [--runs 365] [--s3]

FOLDER is filled with synthetic nightly runs of 2,750 trials (55 cases, 10 scripted models, 5
repetitions) unless it has them already, and is left for `brainsweep view --store FOLDER`.
--s3 copies it to a MinIO of its own, which must be on PATH.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

from brainsweep.storage.compact import compact
from brainsweep.storage.store import open_store
from tests.support.history import START, add_run
from tests.support.minio import Minio

CATEGORIES = ("retrieval", "abstention", "multi_hop", "conflict", "context_isolation")
CASES = {f"CASE-{n:03}": {"category": CATEGORIES[n % len(CATEGORIES)]} for n in range(55)}
MODELS = [f"baseline/scripted-{n}" for n in range(10)]
QUERIES = {
    "pass rate by model": "SELECT model, avg(passed::INT) FROM trials GROUP BY model",
    "the same, by case first": "SELECT model, avg(pass_rate) FROM model_scores GROUP BY model",
    "one run's scores": "FROM model_scores WHERE run_id = 'night-000'",
    "one case's history": "FROM history WHERE case_id = 'CASE-007'",
    "all runs": "FROM runs",
}


def build_run(folder: Path, night: int) -> None:
    store = open_store(str(folder))
    run_id = f"night-{night:03}"
    if store.has_run(run_id):
        return
    chance = random.Random(night)

    def letters(skill: float, hardness: float) -> str:
        rate = 1 - hardness * (1 - skill)
        return "".join(chance.choices("PFL", (rate, 0.95 * (1 - rate), 0.05 * (1 - rate)), k=5))

    outcomes = {
        model: {case: letters(m / len(MODELS), c / len(CASES)) for c, case in enumerate(CASES)}
        for m, model in enumerate(MODELS)
    }
    started_at = START + timedelta(days=night)
    add_run(store, outcomes, cases=CASES, run_id=run_id, name="nightly", started_at=started_at)
    compact(store, run_id)
    store.write_gate(run_id, "pass", "{}")


def seconds(query: str, store: str, env: dict[str, str]) -> float:
    command = [sys.executable, "-P", "-m", "brainsweep", "sql", query, "--format", "json"]
    start = time.perf_counter()
    subprocess.run(
        [*command, "--store", store], env=os.environ | env, stdout=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - start


def report(label: str, store: str, env: dict[str, str]) -> None:
    print(f"{label:26}  first  median of the next 5")
    for name, query in QUERIES.items():
        first, *later = (seconds(query, store, env) for _ in range(6))
        print(f"  {name:24}{first:5.2f} s  {statistics.median(later):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=365)
    parser.add_argument("--s3", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()

    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(build_run, folder), range(arguments.runs)))
    with open_store(str(folder)).database() as database:
        (size,) = database.rows("SELECT count(*) AS n, count(DISTINCT run_id) AS runs FROM trials")
    print(f"{size['n']:,} trials in {size['runs']} runs")
    report("folder", str(folder), {})
    if arguments.s3:
        with tempfile.TemporaryDirectory() as scratch, Minio(Path(scratch)) as server:
            client = server.client()
            for path in folder.glob("*/*/*.parquet"):
                key = str(path.relative_to(folder))
                client.put_object(Bucket=server.bucket, Key=key, Body=path.read_bytes())
            env = server.env | {"XDG_CACHE_HOME": scratch}
            report("MinIO, at first uncached", f"s3://{server.bucket}", env)


if __name__ == "__main__":
    main()
