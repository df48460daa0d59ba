"""Short forms of benchmarks/recovery.py, on real Ray, Prefect and MinIO."""

import pytest

from support.chaos import Chaos
from support.cli import brainsweep
from support.minio import minio, minio_process  # noqa: F401
from support.ray_cluster import ray_cluster

pytestmark = pytest.mark.stack
TRIALS = 400


@pytest.fixture(autouse=True)
def _slow_enough_to_break(endpoint):
    endpoint.latency = 0.1


def assert_whole(chaos):
    assert chaos.driver.wait() == 0, chaos.driver.stderr
    tally = chaos.tally()
    assert tally.rows == tally.distinct == tally.passed == tally.with_transcript == TRIALS
    assert 0 <= tally.repeated_calls <= tally.allowed_calls
    return tally


def test_a_sweep_outlives_its_store_an_actor_and_its_driver(tmp_path, endpoint, minio):  # noqa: F811
    with Chaos(tmp_path, endpoint, minio, TRIALS) as chaos:
        chaos.start()
        chaos.reach(0.05)
        chaos.stop_store(2)
        chaos.reach(0.5)
        chaos.kill_actor()
        chaos.reach(0.85)
        chaos.kill_driver()
        listed = brainsweep("runs", "--store", minio.store, cwd=tmp_path)
        assert "interrupted" in listed.stdout

        chaos.resume()

        assert_whole(chaos)


def test_two_nodes_share_a_run_and_one_finishes_it(tmp_path, endpoint, minio):  # noqa: F811
    with (
        ray_cluster(tmp_path) as cluster,
        Chaos(tmp_path, endpoint, minio, TRIALS, cluster) as chaos,
    ):
        chaos.start()
        chaos.reach(0.6)

        chaos.kill_node()
        chaos.kill_actor()  # Its successor is sent to the lost node, which Ray still counts alive.

        assert assert_whole(chaos).nodes == 2
        assert endpoint.peak["honest"] <= 8
