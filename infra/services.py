"""Prefect, MinIO and Ray as local processes, on loopback and with generated credentials."""

import contextlib
import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import psutil

LOOPBACK = "127.0.0.1"
BUCKET = "brainsweep"
START_SECONDS = 180
STOP_SECONDS = 10
# A server binds its port seconds after it was chosen. These lie above Ray's workers', and
# below those that the kernel hands to any new connection, so nothing takes one meanwhile.
PORTS = range(20_000, 32_000)


class ServiceError(Exception):
    pass


class Service:
    """A server and all that it starts. `exports` is what its clients need in their environment."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        log: Path,
        ready: Callable[[], bool],
        exports: Mapping[str, str],
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self.log = log
        self.exports = dict(exports)
        self._ready = ready
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                command,
                env={**os.environ, **exports, **(settings or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                # Ctrl-C must reach the launcher alone, which stops the services in order.
                start_new_session=True,
            )

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def check(self) -> None:
        if not self.alive:
            raise self._error(f"exited with status {self._process.returncode}")

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._ready():
            self.check()
            if time.monotonic() > deadline:
                raise self._error(f"was not up after {START_SECONDS} s")
            time.sleep(0.1)

    def stop(self) -> None:
        family = self._family()
        self._process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
        self._kill(family)

    def kill(self) -> None:
        """Ends every process without warning, as the loss of a machine would."""
        self._kill(self._family())

    def _family(self) -> list[psutil.Process]:
        if not self.alive:
            return []
        leader = psutil.Process(self.pid)
        return [leader, *leader.children(recursive=True)]

    def _kill(self, family: Sequence[psutil.Process]) -> None:
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()

    def _error(self, what: str) -> ServiceError:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
        return ServiceError(f"{self.log.stem} {what}. The end of {self.log}:\n{tail}")


def free_port() -> int:
    for _ in range(100):
        port = secrets.choice(PORTS)
        with contextlib.suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port
    raise ServiceError(f"no free port was found from {PORTS[0]} to {PORTS[-1]}")


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((LOOPBACK, port)) == 0


def prefect_server(folder: Path) -> Service:
    port = free_port()
    login = f"brainsweep:{secrets.token_hex(16)}"
    return Service(
        [sys.executable, "-P", "-m", "prefect", "server", "start", f"--port={port}"],
        log=folder / "prefect.log",
        ready=lambda: _listens(port),
        exports={
            "PREFECT_API_URL": f"http://{LOOPBACK}:{port}/api",
            "PREFECT_API_AUTH_STRING": login,
        },
        settings={
            "PREFECT_HOME": str(folder / "prefect"),
            "PREFECT_SERVER_API_HOST": LOOPBACK,
            "PREFECT_SERVER_API_AUTH_STRING": login,
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "prefect" / "ui"),
            "DO_NOT_TRACK": "1",
        },
    )


def minio_server(folder: Path) -> Service:
    port = free_port()
    user, password = secrets.token_hex(8), secrets.token_hex(16)
    data = folder / "minio"
    # MinIO takes a folder at the top of its drive for a bucket.
    (data / BUCKET).mkdir(parents=True, exist_ok=True)
    log = folder / "minio.log"
    return Service(
        ["minio", "server", str(data), f"--address={LOOPBACK}:{port}"],
        log=log,
        # The port opens before the drive is ready; the banner comes after.
        ready=lambda: "API: http" in log.read_text(errors="replace"),
        exports={
            "BRAINSWEEP_STORE": f"s3://{BUCKET}/runs",
            "AWS_ENDPOINT_URL_S3": f"http://{LOOPBACK}:{port}",
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_SESSION_TOKEN": "",  # MinIO would refuse one that is left from an AWS login.
        },
        settings={
            "MINIO_ROOT_USER": user,
            "MINIO_ROOT_PASSWORD": password,
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_BROWSER": "off",
        },
    )


class RayCluster:
    """`nodes[0]` is the head. All nodes share one address, so tell them apart by `node_ids`."""

    def __init__(self, address: str, nodes: Sequence[Service]) -> None:
        self.address = address
        self.nodes = list(nodes)
        self.exports = nodes[0].exports
        self.node_ids = [_node_id(node.log) for node in nodes]


def _node_id(log: Path) -> str:
    found = re.search(r"node is up: (\w+)\n", log.read_text(errors="replace"))
    return found[1] if found else ""


@contextlib.contextmanager
def ray_cluster(
    folder: Path, *, cpus: Sequence[int] = (1, 1), env: Mapping[str, str] | None = None
) -> Iterator[RayCluster]:
    """`cpus` has what each node offers, the head first. `env` is added to their environment."""
    port = free_port()
    exports = {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        # Without this Ray swaps 127.0.0.1 for the machine's outward address.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    with contextlib.ExitStack() as running:
        # Not in `folder`: Ray keeps sockets here, and their paths are limited to 107 bytes.
        scratch = running.enter_context(
            tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True)
        )
        command = [sys.executable, "-P", "-m", "brainsweep.flows.runtime.loopback_node"]
        command += [f"--port={port}", f"--temp-dir={scratch}"]

        def start(name: str, *flags: str) -> Service:
            log = folder / f"ray-{name}.log"
            node = Service(
                [*command, *flags],
                log=log,
                ready=lambda: bool(_node_id(log)),
                exports=exports,
                settings={**(env or {}), "RAY_USAGE_STATS_ENABLED": "0"},
            )
            running.enter_context(node).wait_until_ready()
            return node

        head = start("head", "--head", f"--cpus={cpus[0]}")
        workers = [start(f"worker-{n}", f"--cpus={cpus[n]}") for n in range(1, len(cpus))]
        yield RayCluster(f"{LOOPBACK}:{port}", [head, *workers])
