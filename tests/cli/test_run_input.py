"""`run` and `try` up to the point where Ray would start."""

import json
import subprocess
import sys

import pytest

from infra.services import free_port
from support.cli import brainsweep
from support.sweeps import TWIN

_WATCHED = """
import sys
from brainsweep.cli.app import main
try:
    main()
finally:
    print("heavy:", sorted({"ray", "prefect"} & sys.modules.keys()), file=sys.stderr)
"""
_FIXTURE = """
fixture:
  documents: [{source_id: A, content: The code is <NUMBER_A>.}]
  questions: ["What is the code?"]
  expected_answers: [{question_index: 0, correct_answer: <NUMBER_A>}]
"""


def watched(*arguments, cwd):
    command = [sys.executable, "-P", "-c", _WATCHED, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize(
    "arguments", [["--help"], ["run", "--help"], ["check", TWIN], ["try", TWIN]]
)
def test_light_commands_import_neither_ray_nor_prefect(tmp_path, arguments):
    done = watched(*arguments, cwd=tmp_path)

    assert (done.returncode, done.stderr) == (0, "heavy: []\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.yaml"], "gone.yaml"),
        (["typo.yaml"], "typo.yaml:2"),
        (["judged.yaml"], "--judge MODEL"),
        ([TWIN, "-m", "opnai/gpt-4o"], "openai/gpt-4o"),
        ([TWIN, "-m", "openai/gpt-4o"], "OPENAI_API_KEY"),
        ([TWIN, "-n", 0], "repetitions"),
        ([TWIN, "--store", "typo.yaml"], "Not a directory"),
        ([TWIN, "--ray-address", f"127.0.0.1:{free_port()}"], "no Ray cluster answers"),
    ],
    ids=["file", "key", "match", "provider", "api key", "repetitions", "store", "cluster"],
)
def test_bad_input_exits_2_before_ray_starts(tmp_path, arguments, message):
    (tmp_path / "typo.yaml").write_text(f"test_id: A\ncatgory: x{_FIXTURE}")
    (tmp_path / "judged.yaml").write_text(f"test_id: A\nmatch: judge{_FIXTURE}")

    done = watched("run", *arguments, cwd=tmp_path)

    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stderr.endswith("heavy: []\n")


def test_try_prints_the_conversation_and_checks_and_stores_nothing(tmp_path):
    done = brainsweep("try", TWIN, "-m", "baseline/leaker", cwd=tmp_path)

    assert done.returncode == 0
    for wanted in ("calls brain_fetch", "harbour watchword is", "memory_leak"):
        assert wanted in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_dry_run_counts_trials_and_calls_and_makes_none(tmp_path, endpoint):
    roles = ["-m", "openai/a", "-m", "openai/b", "--generator", "openai/c"]

    done = brainsweep("run", TWIN, *roles, "--dry-run", "--json", cwd=tmp_path, env=endpoint.env)

    estimate = json.loads(done.stdout)
    assert (estimate["planned"], estimate["cost_usd"]) == (10, None)
    calls = {row["model"]: row["calls"] for row in estimate["costs"]}
    assert calls["openai/c"] == 5
    assert calls["openai/a"] == calls["openai/b"] >= 10
    assert estimate["calls"] == sum(calls.values())
    assert not endpoint.calls
    assert list(tmp_path.iterdir()) == []


def test_a_path_that_the_system_refuses_is_bad_input(tmp_path):
    done = brainsweep("run", "a" * 300, "-m", "baseline/retriever", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, f"error: {'a' * 300}: File name too long\n")
