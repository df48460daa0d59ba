"""A damaged file of one run is named, and stops nothing that does not need it."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from brainsweep.storage.compact import compact
from brainsweep.storage.files.layout import is_compact, list_files
from brainsweep.storage.query import newest
from brainsweep.storage.tables import TOTALS, TRIALS
from support.gating import add_sweeps
from support.history import START


def damage(store, table, run_id):
    (path,) = Path(store.location).glob(f"{table}/run_id={run_id}/*")
    path.write_bytes(b"rotten")
    return path


@pytest.mark.parametrize("table", ["trials", "runs", "spend", "sessions"])
def test_runs_marks_it_and_the_gate_of_another_goes_on(store, cli, table):
    sound, bad, last = (add_sweeps(store).run_id for _ in range(3))
    compact(store)
    path = damage(store, table, bad)

    code, out, err = cli("runs", "--json")
    assert (code, f"{path} is damaged" in err) == (0, True)
    assert {row["run_id"]: row["status"] for row in json.loads(out)} == {
        sound: "completed",
        bad: "damaged",
        last: "completed",
    }
    assert "damaged" in cli("runs")[1]

    code, out, _ = cli("gate", "--json")
    assert (code, json.loads(out)["baseline_runs"]) == (0, [sound])
    assert any(path.name in note for note in json.loads(out)["notes"])
    assert cli("gate", bad)[0] == cli("sql", f"FROM stored.{table}")[0] == 3
    assert cli("delete", bad, "--yes")[0] == cli("sql", f"FROM stored.{table}")[0] == 0


def test_compaction_names_it_and_merges_the_other_runs(store, cli):
    bad, sound = sorted(add_sweeps(store).run_id for _ in range(2))
    path = damage(store, "trials", bad)

    code, _, err = cli("compact")

    assert (code, err.count(f"{path} is damaged")) == (3, 1)
    assert is_compact(list_files(store.objects, TRIALS, [sound]))
    assert [file.run_id for file in list_files(store.objects, TOTALS)] == [sound]


@pytest.mark.parametrize("table", ["transcripts", "fixtures"])
def test_the_report_opens_once_a_damaged_file_is_removed_as_advised(store, cli, table):
    run_id = add_sweeps(store, {"A": "PFLPP"}).run_id
    path = damage(store, table, run_id)
    assert "remove it" in cli("report", "-o", "report.html")[2]

    path.unlink()

    assert cli("report", "-o", "report.html")[0] == cli("show", f"{run_id}.1.0")[0] == 0
    assert "wrong_answer" in Path("report.html").read_text()


def test_the_latest_runs_and_their_gate_read_nothing_of_the_distant_past(store, cli, monkeypatch):
    monkeypatch.setattr(newest, "_FIRST_READ", 14)
    starts = [START + timedelta(night) for night in range(17)]
    ids = [f"{start:%Y%m%d-%H%M%S}-abc" for start in starts]
    for start, run_id in zip(starts, ids, strict=True):
        add_sweeps(store, suite={"A": "PPPPP"}, run_id=run_id, started_at=start)
    damage(store, "runs", ids[0])

    _, out, err = cli("runs", "--limit", "2", "--json")
    report = json.loads(cli("gate", "--json")[1])

    assert ([row["run_id"] for row in json.loads(out)], err) == ([ids[-1], ids[-2]], "")
    assert (report["baseline_runs"], report["notes"]) == (ids[-2:-12:-1], [])
