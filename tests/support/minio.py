"""A real MinIO on loopback, which a test can kill and start again on the same port and files.

    from support.minio import minio, minio_process  # noqa: F401

    def test_something(minio):
        open_store(minio.store)  # a bucket of this test's own; os.environ points at the server
        minio.stop()
        minio.start()

Where the server must start inside another network namespace, use `with Minio(folder) as server`.
"""

import shutil
import uuid

import pytest

from infra.services import LOOPBACK, Service, free_port

USER, PASSWORD = "test-access-key", "test-secret-key"


class Minio:
    def __init__(self, folder):
        self._folder = folder
        self._service = None
        self._address = f"{LOOPBACK}:{free_port()}"
        self.env = {
            "AWS_ENDPOINT_URL": f"http://{self._address}",
            "AWS_ACCESS_KEY_ID": USER,
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def __enter__(self):
        self.start()
        self.new_bucket()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        if self._service:
            return
        log = self._folder / "minio.log"
        self._service = Service(
            ["minio", "server", str(self._folder / "minio"), f"--address={self._address}"],
            log=log,
            ready=lambda: "API: http" in log.read_text(errors="replace"),
            exports={},
            settings={
                "MINIO_ROOT_USER": USER,
                "MINIO_ROOT_PASSWORD": PASSWORD,
                "MINIO_UPDATE": "off",
                "MINIO_CALLHOME_ENABLE": "off",
                "MINIO_BROWSER": "off",
            },
        )
        self._service.wait_until_ready()

    def stop(self):
        """Without warning, as in an outage."""
        if self._service:
            self._service.kill()
            self._service = None

    def client(self):
        import boto3

        return boto3.Session(USER, PASSWORD).client("s3", endpoint_url=f"http://{self._address}")

    def new_bucket(self):
        """Points `bucket` and `store` at an empty bucket."""
        self.bucket = f"test-{uuid.uuid4().hex[:12]}"
        self.store = f"s3://{self.bucket}/team/evals"
        self.client().create_bucket(Bucket=self.bucket)


@pytest.fixture(scope="module")
def minio_process(tmp_path_factory):
    if not shutil.which("minio"):
        pytest.skip("minio is not on PATH")
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def minio(minio_process, monkeypatch):
    minio_process.start()
    minio_process.new_bucket()
    for name, value in minio_process.env.items():
        monkeypatch.setenv(name, value)
    return minio_process
