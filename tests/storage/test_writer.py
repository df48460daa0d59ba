import asyncio
import errno
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from brainsweep.errors import StoreError
from brainsweep.storage import heartbeat, writer
from brainsweep.storage.compact import compact
from brainsweep.storage.files import objects, parquet
from support.history import add_run, full_trial, make_plan, write

PLAN = make_plan({"m": {"A": "P" * 2000}})


class Disk:
    """Fails as told, in the call through which a real disk would."""

    def __init__(self):
        self.error = None
        self.syncs_left = 0

    def fsync(self, _):
        self.syncs_left -= 1
        if self.error and self.syncs_left < 0:
            raise OSError(self.error, os.strerror(self.error))


@pytest.fixture
def disk(monkeypatch):
    monkeypatch.setattr(writer, "_FLUSH_S", 0.02)
    monkeypatch.setattr(writer, "RETRY_S", 0.02)
    monkeypatch.setattr(objects.os, "fsync", (disk := Disk()).fsync)
    return disk


def add(open_writer, slot):
    made, record = full_trial(PLAN, slot, "m")
    open_writer.add_fixture(made)
    open_writer.add_trial(record)


async def test_results_are_written_without_being_asked(store, query, disk):
    async with store.writer(PLAN.run_id) as results, asyncio.timeout(60):
        add(results, 0)
        while not query("FROM trials"):
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("syncs", range(6))
async def test_wherever_writing_stops_a_trial_is_not_seen_without_its_transcript(
    store, query, disk, syncs
):
    disk.error, disk.syncs_left = errno.ENOSPC, syncs
    with pytest.raises(StoreError, match="the disk is full"):
        async with store.writer(PLAN.run_id) as results:
            add(results, 0)
    assert query("SELECT count(*) * 8 FROM trials") == query("SELECT count(*) FROM messages")
    assert not list(Path(store.location, ".staging").iterdir())


async def test_a_full_disk_stops_new_trials_and_loses_none_once_there_is_space(store, query, disk):
    disk.error = errno.ENOSPC
    async with store.writer(PLAN.run_id) as results, asyncio.timeout(60):
        add(results, 0)
        with pytest.raises(StoreError, match="the disk is full"):
            while True:
                await results.room()
                await asyncio.sleep(0.01)
        disk.error = None
    assert query("SELECT count(*) FROM trials") == [(1,)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_disk_that_fills_in_the_middle_of_a_file_is_called_full(store, monkeypatch):
    real = parquet._write
    monkeypatch.setattr(parquet, "_write", lambda _, *rest: real(Path("/dev/full"), *rest))
    with pytest.raises(StoreError, match="the disk is full"):
        write(store, PLAN.run_id, full_trial(PLAN, 0, "m"))


async def test_in_an_outage_work_waits_once_the_buffer_is_full(store, query, disk, monkeypatch):
    monkeypatch.setattr(writer, "_FULL_BYTES", 200_000)
    disk.error, added = errno.EIO, []

    async def work(results):
        for slot in range(100):
            await results.room()
            add(results, slot)
            added.append(slot)

    async with store.writer(PLAN.run_id) as results:
        working = asyncio.create_task(work(results))
        await asyncio.sleep(0.3)
        assert 0 < len(added) < 20
        disk.error = None
        await working
    assert query("SELECT count(*), count(DISTINCT trial_id) FROM trials") == [(100, 100)]


async def test_a_long_outage_pauses_work_and_is_an_error_in_the_end(store, disk, monkeypatch):
    monkeypatch.setattr(writer, "_PAUSE_AFTER_S", 0)
    monkeypatch.setattr(writer, "PATIENCE_S", 0.2)
    disk.error = errno.ESTALE
    with pytest.raises(StoreError, match="gave up"):
        async with store.writer(PLAN.run_id) as results, asyncio.timeout(60):
            add(results, 0)
            while True:
                await results.room()
                await asyncio.sleep(0.01)


async def test_callers_who_flush_together_share_files(store, query):
    async def one(results, slot):
        add(results, slot)
        await results.flush()

    async with store.writer(PLAN.run_id) as results:
        await asyncio.gather(*(one(results, slot) for slot in range(30)))
        assert query("SELECT count(*) FROM trials") == [(30,)]
    assert len(list(Path(store.location).glob("trials/*/*"))) == 2


def test_a_trial_with_its_whole_transcript_takes_under_1_kb(store):
    write(store, PLAN.run_id, (r for slot in range(1500) for r in full_trial(PLAN, slot, "m")))
    compact(store)
    assert sum(path.stat().st_size for path in Path(store.location).rglob("*.parquet")) < 1500_000


def test_a_runs_status_follows_its_trials_and_its_driver(store, query):
    for name, letters in {"completed": "PF", "incomplete": "PE", "interrupted": "P."}.items():
        add_run(store, {"m": {"A": letters}}, name=name)
    assert (
        query("SELECT name = status, finished_at IS NULL, planned FROM runs")
        == [(True, False, 2)] * 3
    )


def test_a_resumed_run_is_running_and_then_completed(store, query, monkeypatch):
    monkeypatch.setattr(heartbeat, "_BEAT_S", 0.05)
    plan = add_run(store, {"m": {"A": "PE"}})
    with store.heartbeat(plan.run_id):
        assert query("SELECT status, finished_at, graded, errors FROM runs") == [
            ("running", None, 1, 1)
        ]
        write(store, plan.run_id, full_trial(plan, 1, "m"))
    assert query("SELECT status, graded, errors FROM runs") == [("completed", 2, 0)]
    assert len(list(Path(store.location).glob("sessions/*/*"))) == 2


def test_a_run_whose_driver_was_killed_reads_as_interrupted_at_once(store, query):
    plan = add_run(store, {"m": {"A": "PE"}})
    script = (
        "import sys; from brainsweep.storage.store import open_store\n"
        "with open_store(sys.argv[1]).heartbeat(sys.argv[2]): print(flush=True); input()"
    )
    command = [sys.executable, "-P", "-c", script, store.location, plan.run_id]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        driver.stdout.readline()
        assert query("SELECT status FROM runs") == [("running",)]
        driver.kill()
        driver.wait()
    assert query("SELECT status, graded FROM runs") == [("interrupted", 1)]


@pytest.mark.parametrize(("silence", "status"), [(20, "running"), (60, "interrupted")])
def test_a_driver_on_another_machine_is_judged_by_its_heartbeat(
    store, query, monkeypatch, silence, status
):
    class Earlier:
        now = staticmethod(lambda _: datetime.now(UTC) - timedelta(seconds=silence))

    store.write_plan(PLAN)
    monkeypatch.setattr(heartbeat, "this_machine", lambda: "elsewhere")
    monkeypatch.setattr(heartbeat, "datetime", Earlier)
    with store.heartbeat(PLAN.run_id):
        assert query("SELECT status FROM runs") == [(status,)]
