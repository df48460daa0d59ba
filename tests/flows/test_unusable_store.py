"""A store that the sweep could not write to is refused before any model is paid."""

import os
import subprocess

import pytest

from infra.services import free_port
from support.cli import COMMAND, brainsweep
from support.minio import minio, minio_process  # noqa: F401
from support.ray_cluster import ray_cluster
from support.sweeps import TWIN

RUN = ["run", str(TWIN), "--model", "openai/honest"]


def assert_refused(done, cause, endpoint):
    assert done.returncode == 2, done.stderr
    assert done.stderr.count(cause) == 1, done.stderr
    assert "Traceback" not in done.stderr
    assert not endpoint.calls


@pytest.mark.parametrize(
    ("settings", "store", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "not-the-key"}, None, "credentials"),
        ({}, "s3://no-such-bucket/evals", "has no bucket"),
        ({"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}, None, "reach"),
    ],
    ids=["credentials", "bucket", "endpoint"],
)
def test_a_bucket_that_cannot_be_used(tmp_path, endpoint, minio, settings, store, cause):  # noqa: F811
    env = endpoint.env | settings

    done = brainsweep(*RUN, "--store", store or minio.store, cwd=tmp_path, env=env)

    assert_refused(done, cause, endpoint)


@pytest.mark.stack
@pytest.mark.skipif(os.geteuid() != 0, reason="a private mount needs root")
def test_a_folder_that_the_nodes_do_not_share(tmp_path, endpoint):
    (tmp_path / "store").mkdir()
    # The driver gets a disk of its own at that path, as it would on another machine.
    private = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none store && exec "$@"', "sh"]

    with ray_cluster(tmp_path) as cluster:
        done = subprocess.run(
            [*private, *COMMAND, *RUN, "--store", "store", "--ray-address", cluster.address],
            cwd=tmp_path,
            env=os.environ | endpoint.env | cluster.exports,
            capture_output=True,
            text=True,
            timeout=240,
        )

    assert_refused(done, "does not share the folder", endpoint)
