"""Format 1 opens for ever. tests/data/store-format-1 must never be made again or edited."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from brainsweep.errors import InputError, StoreError
from brainsweep.storage.compact import compact
from brainsweep.storage.files import parquet
from brainsweep.storage.files.layout import new_stem
from brainsweep.storage.shapes import shape_of
from brainsweep.storage.store import open_store
from brainsweep.storage.tables import TABLES, TRIALS
from support.history import add_run, make_fixture, make_plan, make_trial

KEPT = Path(__file__).resolve().parents[1] / "data" / "store-format-1"


@pytest.mark.parametrize("compacted", [False, True])
def test_the_kept_store_gives_its_numbers(store, query, compacted):
    shutil.copytree(KEPT, store.location)
    if compacted:
        compact(store)
    assert query("SELECT run_id, status, planned, graded, errors, passes FROM runs ORDER BY 1") == [
        ("001", "completed", 12, 12, 0, 9),
        ("002", "interrupted", 6, 4, 1, 3),
    ]
    assert query("SELECT run_id, model, pass_rate, worst_rate FROM model_scores ORDER BY ALL") == [
        pytest.approx(("001", "baseline/a", 5 / 6, 5 / 6)),
        pytest.approx(("001", "baseline/b", 4 / 6, 4 / 6)),
        pytest.approx(("002", "baseline/a", 5 / 6, 3 / 6)),
    ]
    assert query("SELECT count(*) FROM messages") == [(17 * 4 + 4,)]
    assert query("SELECT run_id, verdict, accepted FROM gates") == [("001", "regression", True)]
    assert query("SELECT sum(calls) FROM costs") == [(34,)]
    plan = store.read_plan("002")
    assert (plan.planned, plan.noise_folders["notes"][0].content) == (6, "The tide turns at noon.")
    recalled = store.recall("002", range(6), "baseline/a")
    assert (recalled.graded, set(recalled.answers)) == ({0, 1, 2, 3}, {4})
    record, made = store.read_trial("001.0.1")
    assert record.trial.answer == made.fixture.canaries[0]


def test_the_kept_store_has_every_table_with_the_types_of_today():
    for table in (TABLES[folder.name] for folder in KEPT.glob("*/")):
        stored = pq.read_schema(next(KEPT.glob(f"{table.name}/*/*.parquet")))
        assert pa.unify_schemas([parquet.schema_of(table), stored]) == parquet.schema_of(table)


def test_the_files_are_plain_zstd_hive_partitioned_parquet(store):
    add_run(store, {"m": {"A": "PF"}}, run_id="r")
    trials = pq.read_table(Path(store.location, "trials"), columns=["run_id", "passed"])
    assert trials.to_pydict() == {"run_id": ["r", "r"], "passed": [True, False]}
    for path in Path(store.location).rglob("*.parquet"):
        footer = pq.read_metadata(path)
        assert footer.metadata[b"brainsweep_format"] == b"1"
        assert footer.row_group(0).column(0).compression == "ZSTD"


def test_files_with_fewer_and_with_more_columns_are_read_and_merged(store, query):
    plan = make_plan({"m": {"A": "PPP"}})
    older, same, newer = (
        TRIALS.shape.encode(make_trial(plan, make_fixture(plan, slot), "m", "P").trial)
        for slot in range(3)
    )
    del older["judge_notes"], older["checks"][0]["critical"]
    newer["mood"] = newer["checks"][0]["mood"] = "calm"
    for row in (older, same, newer):
        part = pa.Table.from_pylist([{k: v for k, v in row.items() if k != "run_id"}])
        parquet.write(store.objects, new_stem(TRIALS, plan.run_id, 0), part.schema, [part])
    read = "SELECT slot, judge_notes, checks[1].critical FROM trials ORDER BY slot"
    assert query(read) == [(0, None, None), (1, None, False), (2, None, False)]
    compact(store)
    assert query(read) == [(0, None, None), (1, None, False), (2, None, False)]
    merged = pq.read_table(Path(store.location, "trials")).sort_by("slot").to_pylist()
    assert [(row["mood"], row["checks"][0]["mood"]) for row in merged] == [
        *[(None, None)] * 2,
        ("calm", "calm"),
    ]


def test_a_field_that_a_file_lacks_takes_its_default():
    @dataclass
    class Later:
        optional: int | None
        added: tuple[str, ...] = ("default",)

    assert shape_of(Later).decode({"optional": None, "added": None}) == Later(None)


def test_a_newer_format_asks_for_an_upgrade(store, cli):
    add_run(store, {"m": {"A": "P"}})
    Path(store.location, "format.json").write_text('{"brainsweep_format": 2}')
    for command in (["runs"], ["sql", "FROM trials"], ["compact"]):
        code, _, err = cli(*command)
        assert (code, "upgrade brainsweep" in err) == (2, True)
    with pytest.raises(InputError, match="upgrade brainsweep"):
        open_store(store.location).preflight()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:],
    ],
    ids=["empty", "cut", "one bit"],
)
def test_a_damaged_file_is_named_and_never_skipped_or_merged(store, cli, damage):
    add_run(store, {"m": {"A": "PF"}})
    (path,) = Path(store.location).glob("trials/*/*")
    path.write_bytes(damage(path.read_bytes()))
    for command in (["sql", "FROM pass_rates"], ["compact"]):
        code, out, err = cli(*command)
        assert (code, out, f"{path} is damaged" in err) == (3, "", True)
    assert list(path.parent.iterdir()) == [path]


def test_a_stray_file_is_read_if_it_is_a_copy_and_named_if_it_is_not(store, query):
    add_run(store, {"m": {"A": "PF"}})
    compact(store)
    (path,) = Path(store.location).glob("trials/*/*")
    stray = path.with_name("copy of it.parquet")
    shutil.copy(path, stray)
    path.with_name(".DS_Store").touch()
    assert query("SELECT count(*) FROM trials") == [(2,)]
    stray.write_text("not Parquet")
    for action in (lambda: query("FROM trials"), lambda: compact(store)):
        with pytest.raises(StoreError, match=r"copy of it\.parquet is damaged"):
            action()
