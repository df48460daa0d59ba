"""Stored totals give the figures of the raw rows, whatever has happened to the run since."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from brainsweep.storage import writer
from brainsweep.storage.compact import compact
from brainsweep.storage.store import open_store
from support.history import add_run, make_fixture, make_plan, make_trial, write

OUTCOMES = {"m": {"A": "PLF.", "B": "PHEJ"}, "n": {"A": "PPPP", "B": "FFF."}}
VIEWS = ("pass_rates", "model_scores", "history", "pass_k", "runs")


def rounded(rows):
    """The last digit of a sum depends on the order of its terms."""
    return [[round(one, 12) if isinstance(one, float) else one for one in row] for row in rows]


@pytest.fixture
def figures(store, query, tmp_path):
    """Gives the passes by run, after proving every view equal to that of a copy without totals."""

    def read():
        bare = tmp_path / "bare"
        shutil.rmtree(bare, ignore_errors=True)
        shutil.copytree(store.location, bare, ignore=shutil.ignore_patterns("totals"))
        for view in VIEWS:
            sql = f"FROM {view} ORDER BY ALL"
            assert rounded(query(sql)) == rounded(query(sql, open_store(str(bare)))), view
        return dict(query("SELECT run_id, passes FROM runs"))

    return read


def test_they_equal_the_raw_rows_after_a_resume_a_regrade_and_a_review(store, cli, figures):
    plan = add_run(store, OUTCOMES, run_id="a")
    add_run(store, OUTCOMES, run_id="b")
    compact(store)
    assert figures() == {"a": 6, "b": 6}

    later = {"finished_at": plan.started_at + timedelta(1)}
    write(
        store,
        "a",
        [make_trial(plan, make_fixture(plan, slot), "m", "P", **later) for slot in (3, 6)],
    )
    add_run(store, OUTCOMES, run_id="c", kind="regrade", parent_run_id="b")
    assert cli("review", "b.2.0", "--pass", "--note", "Right after all.")[0] == 0
    assert figures() == {"a": 8, "b": 7, "c": 6}

    compact(store)
    assert figures() == {"a": 8, "b": 7, "c": 6}
    assert len(list(Path(store.location).glob("totals/*/*"))) == 3


def test_rates_read_no_trial_while_they_are_current_and_a_damaged_one_is_passed_over(store, query):
    add_run(store, OUTCOMES)
    compact(store)
    (trials,), (totals,) = (
        Path(store.location).glob(f"{name}/*/*") for name in ("trials", "totals")
    )
    sound = trials.read_bytes()

    trials.write_bytes(b"never read")
    assert query("SELECT sum(passes) FROM model_scores") == [(6,)]
    trials.write_bytes(sound)
    totals.write_bytes(b"rotten")
    assert query("SELECT sum(passes) FROM model_scores") == [(6,)]


async def test_a_writer_merges_its_own_files_as_it_goes(store, query, monkeypatch):
    monkeypatch.setattr(writer, "_FILES_TO_MERGE", 3)
    plan = make_plan({"m": {"A": "P" * 13}})
    store.write_plan(plan)
    async with store.writer(plan.run_id) as own:
        for slot in range(13):
            own.add_trial(make_trial(plan, make_fixture(plan, slot), "m", "P"))
            await own.flush()
            own.merge_own_files()

    levels = [int(path.name[:8]) for path in Path(store.location).glob("trials/*/*")]
    assert sorted(levels) == [0, 1, 2]
    assert query("SELECT graded, (SELECT count(DISTINCT trial_id) FROM messages) FROM runs") == [
        (13, 13)
    ]
