"""Runs the compose stack's services as local processes, until Ctrl-C: `make stack`."""

import argparse
import contextlib
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

from infra.services import ServiceError, minio_server, prefect_server, ray_cluster

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def serve(folder: Path, nodes: int, cpus: int) -> None:
    with contextlib.ExitStack() as running:
        prefect = running.enter_context(prefect_server(folder))
        minio = running.enter_context(minio_server(folder))
        # A node prefers its own AWS variables to the driver's, and this shell may have some.
        ray = running.enter_context(ray_cluster(folder, cpus=[cpus] * nodes, env=minio.exports))
        minio.wait_until_ready()
        prefect.wait_until_ready()

        exports = {**prefect.exports, **minio.exports, **ray.exports, "RAY_ADDRESS": ray.address}
        print("# Paste this into another shell. The credentials are new at every start.")
        for name, value in exports.items():
            print(f"export {name}={shlex.quote(value)}")
        print('# Then: brainsweep run --ray-address "$RAY_ADDRESS"')
        print(f"# Prefect's pages: {exports['PREFECT_API_URL'].removesuffix('/api')}")
        print(f"# Data and logs stay in {folder}. Ctrl-C stops the stack.", flush=True)
        while True:
            for service in (prefect, minio, *ray.nodes):
                service.check()
            time.sleep(1)


def _interrupt(*_: object) -> None:
    # A second Ctrl-C would cut the clean-up short and leave servers behind.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(".stack"), help="for data and logs")
    parser.add_argument("--nodes", type=_positive, default=2, help="Ray nodes, the head included")
    parser.add_argument("--cpus", type=_positive, default=1, help="CPUs that each node offers")
    arguments = parser.parse_args()
    if not shutil.which("minio"):
        parser.error("minio is not on PATH. Install it, for example conda-forge's minio-server.")

    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)
    print("Starting Prefect, MinIO and Ray…", file=sys.stderr)
    try:
        serve(arguments.folder.resolve(), arguments.nodes, arguments.cpus)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
    except (ServiceError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
