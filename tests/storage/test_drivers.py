"""One driver at a time works on a run, and only where there is room for its results."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from brainsweep.errors import InputError
from brainsweep.storage import heartbeat
from brainsweep.storage.store import open_store
from support.no_engines import brainsweep
from support.sweeps import planned


def test_of_two_that_start_at_once_exactly_one_goes_on(store, monkeypatch):
    monkeypatch.setattr(heartbeat, "_LONGEST_WITHDRAWAL_S", 0.5)
    monkeypatch.setattr(heartbeat, "_CLAIMS", 8)
    together, refused = threading.Barrier(2), threading.Event()

    def drive(_):
        together.wait()
        try:
            with open_store(store.location).heartbeat("run", alone=True):
                return refused.wait(60)
        except InputError as error:
            refused.set()
            return str(error)

    with ThreadPoolExecutor() as threads:
        ends = sorted(map(str, threads.map(drive, range(2))))

    assert ends[0] == "True" and ends[1].startswith("run run is under way in process ")
    with store.heartbeat("run", alone=True):
        pass


def test_a_resume_is_refused_while_another_machine_has_the_run(
    store, endpoint, tmp_path, monkeypatch
):
    plan = planned(store.location, model="openai/honest").plan
    store.write_plan(plan)
    monkeypatch.setattr(heartbeat, "this_machine", lambda: "another")

    with store.heartbeat(plan.run_id):
        refused = brainsweep("resume", "--store", store.location, cwd=tmp_path)

    assert (refused.returncode, endpoint.calls.total()) == (2, 0)
    assert "under way in another machine" in refused.stderr
    assert brainsweep("resume", "--store", store.location, cwd=tmp_path).returncode == 0


def test_a_disk_with_room_for_a_probe_but_not_for_results_is_refused(
    store, endpoint, tmp_path, monkeypatch
):
    store.write_plan(planned(store.location, model="openai/honest").plan)
    write = Path.write_bytes

    def nearly_full(path, data):
        if len(data) > 64_000:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", nearly_full)

    refused = brainsweep("resume", "--store", store.location, cwd=tmp_path)

    assert (refused.returncode, endpoint.calls.total()) == (2, 0)
    assert "the disk is full" in refused.stderr
