"""Stores that the tests of the viewer and of the report read."""

import pytest

from brainsweep.gate.gating import gate
from brainsweep.records.chat import Conversation, Message, ToolCall
from brainsweep.records.results import TrialRecord
from brainsweep.storage.store import open_store
from support.history import add_run, make_fixture, make_plan, make_trial, write
from support.viewer import HOSTILE, Visitor

CASES = {
    "FIND": {"category": "retrieval", "description": "Finds the ferry."},
    "SUM": {"category": "retrieval"},
    "LEAK": {"category": "isolation", "severity": "critical"},
}


@pytest.fixture
def store(tmp_path):
    return open_store(str(tmp_path / "store"))


@pytest.fixture(scope="session")
def nights(tmp_path_factory):
    """A good night, and a red one that has a leak and two errors. Tests only read it."""
    store = open_store(str(tmp_path_factory.mktemp("nights")))
    lazy = {"FIND": "PFFF", "SUM": "FFFF", "LEAK": "PPPP"}
    for run_id, results in {
        "good": {"FIND": "PPPP", "SUM": "PPPP", "LEAK": "PPPP"},
        "red": {"FIND": "PPPP", "SUM": "PFEE", "LEAK": "PLPP"},
    }.items():
        outcomes = {"mock/a": results, "baseline/lazy": lazy}
        add_run(store, outcomes, cases=CASES, run_id=run_id, name="nightly")
    gate(store, "red")
    return store


@pytest.fixture(scope="session")
def visitor(nights):
    return Visitor(nights)


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Two runs, `one` and `two`, with markup in every name and text."""
    store = open_store(str(tmp_path_factory.mktemp("hostile")))
    said = dict.fromkeys(("answer", "failure_reason", "judge_notes", "model_version"), HOSTILE)
    for run_id in ("one", "two"):
        plan = make_plan(
            {HOSTILE: {HOSTILE: "IE"}, "mock/b": {HOSTILE: "FP"}},
            cases={HOSTILE: {"category": HOSTILE, "description": HOSTILE}},
            fingerprints={HOSTILE: run_id},
            run_id=run_id,
            name=HOSTILE,
            judge=HOSTILE,
        )
        store.write_plan(plan)
        first, second = make_fixture(plan, 0), make_fixture(plan, 1)
        trials = [
            make_trial(plan, first, HOSTILE, "I", judge_passed=True, **said),
            make_trial(plan, first, "mock/b", "F", **said),
            make_trial(plan, second, HOSTILE, "E", error=HOSTILE),
        ]
        write(store, run_id, [first, second, *map(_saying_markup, trials)])
    gate(store, "two")
    return store


def _saying_markup(record):
    call = ToolCall("call", HOSTILE, HOSTILE)
    messages = (
        Message("assistant", HOSTILE, thinking=HOSTILE, tool_calls=(call,)),
        Message("tool", HOSTILE, tool_name=HOSTILE),
    )
    return TrialRecord(record.trial, (Conversation("execute", 0, messages),))
