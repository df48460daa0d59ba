"""How fast a year of history answers, whole command, on a folder and on S3.

    PYTHONPATH=tests python -m benchmarks.history FOLDER [--runs 365] [--repetitions 5] [--s3]

FOLDER is filled with nightly runs of 55 cases and 10 scripted models, unless it has them already:
a million trials with 5 repetitions, and a hundred million with 500. DuckDB writes the trials, with
their verdicts and no text, and the real compaction adds them up.
--s3 copies the store to a MinIO of its own, which must be on PATH, and adds 30 ms to each request.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.harness.runs import BRAINSWEEP
from brainsweep.records.results import Spend
from brainsweep.storage.compact import compact
from brainsweep.storage.files.layout import create, new_stem
from brainsweep.storage.store import open_store
from brainsweep.storage.tables import TRIALS
from support.history import START, make_plan, write
from support.latency import delaying
from support.minio import Minio

CATEGORIES = ("retrieval", "abstention", "multi_hop", "conflict", "context_isolation")
CASES = {f"CASE-{n:03}": {"category": CATEGORIES[n % len(CATEGORIES)]} for n in range(55)}
MODELS = [f"baseline/scripted-{n}" for n in range(10)]
LATENCY_S = 0.03
_TRIALS = """
SELECT
    concat('{run_id}.', slot, '.', m) AS trial_id, slot, 'baseline/scripted-' || m AS model,
    printf('CASE-%03d', slot // {repetitions}) AS case_id, slot % {repetitions} + 1 AS repetition,
    hash(slot, m, '{run_id}') % 550 >= slot // {repetitions} * (10 - m) AS passed,
    if(passed, 'passed', 'failed') AS status, passed::DOUBLE AS score, false AS critical_failure,
    0.002::DOUBLE AS cost_usd, TIMESTAMPTZ '{started_at}' AS finished_at, 2::BIGINT AS grader
FROM range({slots}) slots(slot), range(10) models(m)
"""
# A process of its own starts the command, since a child's peak begins at its parent's size.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(code, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_BY_NIGHT = "SELECT model, started_at::DATE, avg(pass_rate) FROM history GROUP BY ALL"
COMMANDS = {
    "pass rate by model and night": ["sql", _BY_NIGHT, "--format=csv"],
    "one run's scores": ["sql", "FROM model_scores WHERE run_id = '20260101-020000-abcdef'"],
    "one case's history": ["sql", "FROM history WHERE case_id = 'CASE-007'", "--format=csv"],
    "every trial, by model": ["sql", "SELECT model, avg(passed::INT) FROM trials GROUP BY model"],
    "runs": ["runs"],
    "gate": ["gate"],
}


def build_run(folder: Path, repetitions: int, night: int) -> None:
    store, started_at = open_store(str(folder)), START + timedelta(days=night)
    run_id = f"{started_at:%Y%m%d-%H%M%S}-abcdef"
    if store.has_run(run_id):
        return
    outcomes = dict.fromkeys(MODELS, dict.fromkeys(CASES, "." * repetitions))
    plan = make_plan(
        outcomes, cases=CASES, run_id=run_id, name="nightly", started_at=started_at, seed=night
    )
    store.write_plan(plan)
    sizes = {"repetitions": repetitions, "slots": plan.slots}
    with store.heartbeat(run_id) as heartbeat, duckdb.connect(config={"threads": 1}) as connection:
        trials = connection.sql(_TRIALS.format(run_id=run_id, started_at=started_at, **sizes))
        stem = new_stem(TRIALS, run_id, 1, range(plan.slots))
        create(store.objects, stem, lambda path: trials.to_parquet(str(path), compression="zstd"))
        write(store, run_id, [Spend("executor", model, 1, 1, 1, 1.0) for model in MODELS])
        heartbeat.finish("completed")
    compact(store, run_id)
    store.write_gate(run_id, "pass", "{}")


def cost(command: list[str], env: dict[str, str]) -> tuple[float, float]:
    """Seconds, and the peak of memory in MiB."""
    metered = [sys.executable, "-S", "-c", _METER, *BRAINSWEEP, *command]
    code, seconds, peak = subprocess.check_output(metered, env=os.environ | env).split()
    # The gate's rare false alarm exits 1.
    if int(code) not in (0, command[0] == "gate"):
        raise SystemExit(f"{command} exited with {int(code)}")
    return float(seconds), int(peak) / 1024


def report(label: str, store: str, env: dict[str, str], rounds: int = 5) -> None:
    print(f"{label}: medians of {rounds}, with an empty cache and a full one")
    for name, command in COMMANDS.items():
        figures = []
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as cache:
                own = env | {"XDG_CACHE_HOME": cache, "BRAINSWEEP_STORE": store}
                cold, peak = cost(command, own)
                figures.append((cold, cost(command, own)[0] if env else cold, peak))
        cold_s, warm_s, peak = map(statistics.median, zip(*figures, strict=True))
        print(f"  {name:30}{cold_s:5.2f} s  {warm_s:5.2f} s  {peak:5.0f} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=365)
    parser.add_argument("--repetitions", type=int, default=5)
    parser.add_argument("--s3", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if arguments.runs == 1:
        del COMMANDS["gate"]  # It would have no baseline.

    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(build_run, folder, arguments.repetitions), range(arguments.runs)))
    with open_store(str(folder)).database() as database:
        (size,) = database.rows("SELECT sum(graded) AS n, count(*) AS runs FROM runs")
    print(f"{size['n']:,} trials in {size['runs']} runs")
    report("folder", str(folder), {})
    if arguments.s3:
        with tempfile.TemporaryDirectory() as scratch, Minio(Path(scratch)) as server:
            client = server.client()
            for path in folder.glob("*/*/*.parquet"):
                key = str(path.relative_to(folder))
                client.put_object(Bucket=server.bucket, Key=key, Body=path.read_bytes())
            with delaying(server.env["AWS_ENDPOINT_URL"], LATENCY_S) as far:
                report("MinIO", f"s3://{server.bucket}", server.env | {"AWS_ENDPOINT_URL": far.url})


if __name__ == "__main__":
    main()
