"""Starts an embedded Ray, or joins the user's."""

import logging
import os
import re
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import psutil

from brainsweep.errors import BrainsweepError, InputError
from brainsweep.flows.runtime.signals import keeping_handlers

# Results never pass through Ray's object store: it holds the plan, and little else.
_OBJECT_STORE_BYTES = 256 * 2**20
_CONNECT_TIMEOUT_S = 5
_WAITING_SHELL = "sh -c 'read nothing'"  # It ends when the node does, which holds its input.
_AGENTS_PORTS = {
    "METRICS_AGENT_PORT_NAME": -1,
    "METRICS_EXPORT_PORT_NAME": -1,
    "DASHBOARD_AGENT_LISTEN_PORT_NAME": -1,
    "RUNTIME_ENV_AGENT_PORT_NAME": 9,  # It must be a real port, but no request is sent to it.
}
_UNUSED_FEATURES = (
    "enable_worker_prestart",
    "prestart_worker_first_driver",
    "enable_metrics_collection",
)


@contextmanager
def cluster(address: str | None, verbose: bool) -> Iterator[bool]:
    """Run an embedded Ray for the block, or join the cluster at the address. Yields which.

    A Ray that the calling program has already started is used, and left running.
    """
    if address is None:
        # Off, this keeps the node on loopback and stops it probing for an outside route.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    else:
        _check_reachable(address)
    import ray

    if ray.is_initialized():
        yield False
        return
    logs: dict[str, Any] = {
        "logging_level": logging.INFO if verbose else logging.CRITICAL,
        "log_to_driver": verbose,
    }
    earlier = set(_rays_processes())
    try:
        with keeping_handlers(), patch("ray._private.utils.set_sigterm_handler"):
            if address is None:
                _start_embedded(logs, verbose)
            else:
                _join(address, logs)
        yield address is None
    finally:
        # Ray forgets a node whose start was cut short, and its processes would stay.
        started = [process for process in _rays_processes() if process not in earlier]
        with keeping_handlers():
            ray.shutdown()
        _kill(started)


def _rays_processes() -> Iterator[psutil.Process]:
    """Ray's servers among this process's children, and all below them."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if child.name() in ("raylet", "gcs_server"):
                yield from (child, *child.children(recursive=True))


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.suspend()  # So that it starts no child after they were listed.
            _kill(process.children())
            process.kill()


def _start_embedded(logs: dict[str, Any], verbose: bool) -> None:
    import ray
    from ray._private import services, utils
    from ray._private.node import Node

    # The API server asks cloud-metadata addresses where it runs, and no setting stops it. Nothing
    # here needs it or the autoscaler, and each costs seconds. These are private methods, so Ray's
    # version is pinned and a test watches the network.
    unwanted = ["start_api_server", "start_monitor", *([] if verbose else ["start_log_monitor"])]
    with (
        patch.multiple(Node, **dict.fromkeys(unwanted, lambda *_, **__: None)),  # type: ignore[call-overload]
        patch.object(services, "start_ray_process", _without_agents(services.start_ray_process)),
        # Ray would import all that its dashboard needs, only to see whether it can.
        patch.object(utils, "get_dashboard_dependency_error", ImportError),
    ):
        try:
            ray.init(
                address="local",
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES,
                _system_config=dict.fromkeys(_UNUSED_FEATURES, False)
                | {"enable_pipe_based_agent_to_parent_health_check": True}
                | {"task_events_report_interval_ms": 0},
                **logs,
            )
        except Exception as error:  # Ray raises the bare kind.
            raise BrainsweepError(f"Ray did not start: {error}") from error


def _without_agents(start: Callable[..., Any]) -> Callable[..., Any]:
    """Have the node start a shell that only waits, in place of each of its two Python agents.

    They serve metrics and runtime environments, which sweeps do not use. Each takes a second of CPU
    to start, and on a busy machine the node gives up waiting for them.
    """
    raylet = import_module("ray._raylet")

    def started(command: list[str], *more: Any, **options: Any) -> Any:
        flags = dict(part.partition("=")[::2] for part in command)
        if "--dashboard_agent_command" in flags:
            # The node waits until each agent has noted its ports. -1 is for one that is not used.
            for name, port in _AGENTS_PORTS.items():
                raylet.persist_port(
                    flags["--session_dir"], flags["--node_id"], getattr(raylet, name), port
                )
            command = [
                re.sub("(?s)(?<=_agent_command=).*", _WAITING_SHELL, part) for part in command
            ]
        return start(command, *more, **options)

    return started


def _join(address: str, logs: dict[str, Any]) -> None:
    import ray

    try:
        ray.init(address=address, **logs)
    except Exception as error:  # Ray raises many kinds here, and all mean the same to the user.
        raise InputError(f"could not join the Ray cluster at {address}: {error}") from None


def _check_reachable(address: str) -> None:
    """Ray itself would try a dead address for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError("it is not HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_TIMEOUT_S).close()
    except (OSError, ValueError) as error:
        raise InputError(f"no Ray cluster answers at --ray-address {address}: {error}") from None
