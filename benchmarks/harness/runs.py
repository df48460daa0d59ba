"""One measured run of the workload, in brainsweep or in a peer. Every trial must pass."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.harness.endpoint import Endpoint, Traffic, endpoint
from benchmarks.harness.measure import BenchmarkError, Cost, measure
from brainsweep.cases.prompts import ANSWER_SCHEMA, JUDGE_SCHEMA

HERE = Path(__file__).parent
CASE = HERE / "case.yaml"
BRAINSWEEP = [sys.executable, "-P", "-m", "brainsweep"]
PEERS_PYTHON = HERE.parents[1] / ".venv-peers" / "bin" / "python"
PEERS = {"Inspect AI": "peer_inspect.py", "pydantic-evals": "peer_pydantic.py"}
CONCURRENCY = 32
INTERRUPTED = 3

# The user's own servers, stores and keys must not be measured, or written to.
_NOT_INHERITED = ("OPENAI_", "PREFECT_", "BRAINSWEEP_", "RAY_", "INSPECT_", "LOGFIRE_", "OTEL_")
_COUNTS = """
    select (select planned from runs) as planned, count(*) as stored,
           count(*) filter (passed and judge_passed) as passed
    from trials
"""


@dataclass(frozen=True)
class Run:
    trials: int
    cost: Cost
    traffic: Traffic
    stored_bytes: int


@contextlib.contextmanager
def _scene(latency: Mapping[str, float] | None) -> Iterator[tuple[Path, Endpoint, dict[str, str]]]:
    with tempfile.TemporaryDirectory(prefix="bench-") as folder, endpoint(latency) as served:
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_NOT_INHERITED) and not name.lower().endswith("_proxy")
        }
        env.pop("PYTHONDONTWRITEBYTECODE", None)  # Or start-up would be mostly compiling.
        env |= {"OPENAI_BASE_URL": served.url, "OPENAI_API_KEY": "no-key-is-needed"}
        yield Path(folder), served, env


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _expect(what: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise BenchmarkError(f"{what}: {found:,}, but the workload has {wanted:,}")


def run_brainsweep(
    repetitions: int,
    *,
    executors: Sequence[str] = ("executor",),
    generator: str = "generator",
    judge: str = "judge",
    concurrency: int = CONCURRENCY,
    workers: int | None = None,
    latency: Mapping[str, float] | None = None,
    exports: Mapping[str, str] | None = None,
    memory: bool = False,
    stop_after_calls: int | None = None,
) -> Run:
    """The real command, with all that it does by default."""
    command = [*BRAINSWEEP, "run", str(CASE), "--store=store", f"--repetitions={repetitions}"]
    command += [f"--model=openai/{name}" for name in executors]
    command += [f"--generator=openai/{generator}", f"--judge=openai/{judge}"]
    command += [f"--concurrency={concurrency}", *([f"--workers={workers}"] if workers else [])]
    planned = repetitions * len(executors)
    with _scene(latency) as (folder, served, env):
        env |= exports or {}
        if stop_after_calls is None:
            cost = measure(command, folder, env, memory=memory)
        else:
            cost = measure(
                command,
                folder,
                env,
                interrupt_when=lambda: served.traffic().calls >= stop_after_calls,
                exit_code=INTERRUPTED,
            )
        traffic, stored_bytes = served.traffic(), _bytes_in(folder / "store")
        query = [*BRAINSWEEP, "sql", _COUNTS, "--store=store", "--format=json"]
        (counts,) = json.loads(subprocess.check_output(query, cwd=folder, env=env))

    _expect("trials planned", counts["planned"], planned)
    if stop_after_calls is None:
        _expect("trials passed", counts["passed"], planned)
        # A fixture is generated once for all executors; a trial has two turns and a verdict.
        _expect("model calls", traffic.calls, repetitions + 3 * planned)
    else:
        _expect("trials passed", counts["passed"], max(1, counts["stored"]))
    return Run(counts["passed"], cost, traffic, stored_bytes)


def run_peer(name: str, trials: int, *, concurrency: int = CONCURRENCY) -> Run:
    if not PEERS_PYTHON.exists():
        raise BenchmarkError(f"{name} is not installed. Run `make .venv-peers/.installed`.")
    case = yaml.safe_load(CASE.read_text())
    workload = {
        "trials": trials,
        "concurrency": concurrency,
        "setup": case["setup_instructions"],
        "execute": case["execution_instructions"].replace(
            "{{REQUIRED_ANSWER_SCHEMA}}", ANSWER_SCHEMA
        ),
        "judge": case["judge_instructions"].replace("{{JUDGE_RESULT_SCHEMA}}", JUDGE_SCHEMA),
    }
    with _scene(None) as (folder, served, env):
        (folder / "workload.json").write_text(json.dumps(workload))
        env["XDG_DATA_HOME"] = str(folder / "data")  # Inspect keeps traces of its own there.
        cost = measure([str(PEERS_PYTHON), str(HERE / PEERS[name])], folder, env)
        traffic = served.traffic()
        _expect(f"trials passed in {name}", int((folder / "passed").read_text()), trials)
        _expect(f"model calls of {name}", traffic.calls, 4 * trials)
        return Run(trials, cost, traffic, _bytes_in(folder / "store"))
