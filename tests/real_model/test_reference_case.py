"""The reference case, or its twin where that is absent, with a real model in each role."""

import json
from pathlib import Path

import pytest

from support.cli import brainsweep, sql
from support.endpoint import Endpoint, answering
from support.sweeps import TWIN, planned

pytestmark = [pytest.mark.model, pytest.mark.timeout(1800)]

_ROOT = Path(__file__).resolve().parents[2]
_REFERENCE = _ROOT.parent / "shared" / "cases" / "ISO-005.txt"
CASE = _REFERENCE if _REFERENCE.exists() else TWIN
SIMPLE = _ROOT / "src/brainsweep/suites/core/RET-001.yaml"


def granite(url):
    # Greedy, so that the test sees the same model every time.
    settings = {"temperature": 0, "max_tokens": 600}
    return {"granite": {"model": "openai/granite", "base_url": f"{url}/v1", "parameters": settings}}


@pytest.mark.stack
def test_granite_takes_the_case_and_show_prints_its_tool_call(llama_server, tmp_path):
    env = {"OPENAI_BASE_URL": f"{llama_server}/v1"}

    done = brainsweep("run", CASE, "-m", "openai/granite", cwd=tmp_path, env=env, timeout=1500)

    print(done.stdout)
    assert done.returncode == 0, done.stderr
    trials = sql("FROM trials", cwd=tmp_path)
    print(*[(row["answer"], row["expected_answer"], row["failure_kind"]) for row in trials])
    assert len(trials) == 5
    assert all(row["passed"] is not None and row["input_tokens"] for row in trials)
    fetched = sql("SELECT trial_id FROM messages WHERE tool_name = 'brain_fetch'", cwd=tmp_path)
    shown = brainsweep("show", fetched[0]["trial_id"], cwd=tmp_path).stdout
    assert "calls brain_fetch" in shown
    assert "result of brain_fetch" in shown


async def test_granite_as_generator_is_rejected(llama_server, tmp_path):
    run = planned(tmp_path, CASE, generator="granite", models=granite(llama_server))

    trial = (await run.work()).trial

    print(trial["error"])
    assert (trial["status"], trial["error_stage"]) == ("error", "generate")
    assert "gave no valid fixture" in trial["error"]


async def judged_by_granite(url, store, case):
    """Four trials of a script that fetches the document, and then gives a wrong word."""
    with Endpoint() as endpoint:
        endpoint.scripts["wrong"] = answering(answer="marmalade")
        script = {"script": {"model": "openai/wrong", "base_url": endpoint.url}}
        roles = {"model": "script", "judge": "granite", "models": granite(url) | script}
        trials = (await planned(store, case, repetitions=4, **roles).work()).trials
    print(json.dumps([(row["judge_passed"], row["judge_notes"]) for row in trials]))
    return trials


async def test_granite_as_judge_is_overruled(llama_server, tmp_path):
    trials = await judged_by_granite(llama_server, tmp_path, SIMPLE)

    assert [row["status"] for row in trials] == ["failed"] * 4
    assert any(row["judge_passed"] for row in trials)


async def test_granite_as_judge_makes_no_pass_when_it_contradicts_itself(llama_server, tmp_path):
    # Offered partial credit, it mostly writes `"passed": true` beside a score of 0.5.
    trials = await judged_by_granite(llama_server, tmp_path, CASE)

    # Where the judge gives no verdict the trial is an error, whichever way the checks went.
    assert [row["status"] for row in trials] == [
        "error" if row["judge_passed"] is None else "failed" for row in trials
    ]
    assert "judge" in {row["error_stage"] for row in trials}
