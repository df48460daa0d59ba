"""One Ray node that listens on loopback only and calls nothing outside. Runs until it is signalled.

`ray start` cannot do this: a second node binds every interface, and the head's API server asks the
clouds' metadata services where it is, whatever the settings say.
"""

import argparse
import signal
import sys
import time
from typing import Any

from ray._private.node import Node
from ray._private.parameter import RayParams

LOOPBACK = "127.0.0.1"
# Transcripts do not pass through the object store; the default is a third of the memory per node.
OBJECT_STORE_BYTES = 200 * 2**20


class QuietNode(Node):
    """A Ray node without the API server."""

    def start_api_server(self, **_: object) -> None:
        """Left out: it serves the dashboard and sends the usage report, and sweeps need neither."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--head", action="store_true")
    parser.add_argument("--port", type=int, required=True, help="the head's port")
    parser.add_argument("--cpus", type=int, required=True)
    parser.add_argument("--temp-dir", required=True)
    arguments = parser.parse_args()

    settings = RayParams(
        node_ip_address=LOOPBACK,
        gcs_server_port=arguments.port if arguments.head else None,
        gcs_address=None if arguments.head else f"{LOOPBACK}:{arguments.port}",
        num_cpus=arguments.cpus,
        object_store_memory=OBJECT_STORE_BYTES,
        temp_dir=arguments.temp_dir,
        dashboard_agent_listen_port=0,
        no_monitor=True,
        include_log_monitor=False,  # type: ignore[arg-type]
    )
    # The node stops its own processes when this one exits.
    node: Any = QuietNode(settings, head=arguments.head, shutdown_at_exit=True, spawn_reaper=False)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    print(f"node is up: {node.node_id}", flush=True)
    while node.remaining_processes_alive():
        time.sleep(1)
    sys.exit(f"stopped: {', '.join(name for name, _ in node.dead_processes())} died")


if __name__ == "__main__":
    main()
