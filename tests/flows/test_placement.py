import pytest

from support.cli import brainsweep, sql
from support.ray_cluster import ray_cluster
from support.sweeps import TWIN

pytestmark = pytest.mark.stack


def test_no_worker_goes_to_a_node_that_offers_no_cpu(tmp_path):
    with ray_cluster(tmp_path, cpus=[0, 0, 1]) as cluster:
        done = brainsweep(
            *("run", TWIN, "-m", "baseline/retriever", "-n", 32, "--workers", 3),
            *("--ray-address", cluster.address),
            cwd=tmp_path,
            env=cluster.exports,
        )

    assert done.returncode == 0, done.stderr
    used = {row["node"] for row in sql("SELECT DISTINCT node FROM trials", cwd=tmp_path)}
    assert used == {f"127.0.0.1/{cluster.node_ids[2][:8]}"}
