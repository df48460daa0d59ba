"""Prefect and Ray, started side by side, with no telemetry and no log noise."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from brainsweep.config.schema import Config
from brainsweep.errors import InputError
from brainsweep.flows.cluster import cluster
from brainsweep.flows.temporary_server import temporary_server

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working folder and build a new environment from it.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_STARTUP_S = 300  # Seconds are usual, but a loaded machine has needed a minute.
_CONNECT_TIMEOUT_S = 15
_running: ContextVar[bool] = ContextVar("running", default=False)


def quieten(verbose: bool = False) -> None:
    """Call before Prefect or Ray is imported: both read these then."""
    os.environ.update(_NO_TELEMETRY)
    if not verbose:
        os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
        os.environ.setdefault("PREFECT_LOGGING_INTERNAL_LEVEL", "CRITICAL")


@contextmanager
def runtime(config: Config, verbose: bool = False) -> Iterator[None]:
    """Uses PREFECT_API_URL and the config's Ray address where set. Entering it again is free.

    The temporary server may still be starting: Prefect's first request waits for it.
    """
    if _running.get():
        yield
        return
    quieten(verbose)
    with ExitStack() as stack:
        stack.callback(_running.reset, _running.set(True))
        theirs = os.environ.get("PREFECT_API_URL")
        url = theirs or stack.enter_context(temporary_server(verbose))
        if theirs:
            _check_reachable(theirs)
        stack.enter_context(cluster(config.ray_address, verbose))
        stack.enter_context(_prefect_at(url))
        yield


def _check_reachable(url: str) -> None:
    from prefect import settings
    from prefect.client.orchestration import get_client

    once: dict[Any, object] = {
        settings.PREFECT_API_URL: url,
        settings.PREFECT_CLIENT_MAX_RETRIES: 0,
    }
    with (
        settings.temporary_settings(once),
        get_client(httpx_settings={"timeout": _CONNECT_TIMEOUT_S}, sync_client=True) as client,
    ):
        if problem := client.api_healthcheck():
            raise InputError(f"no Prefect server answers at PREFECT_API_URL ({url}): {problem}")


@contextmanager
def _prefect_at(url: str) -> Iterator[None]:
    from prefect import settings
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    patient: dict[Any, object] = {
        settings.PREFECT_API_URL: url,
        settings.PREFECT_API_REQUEST_TIMEOUT: _STARTUP_S,
    }
    with settings.temporary_settings(patient):
        try:
            yield
        finally:
            # Left to the exit handlers, these would find the server gone and print tracebacks.
            # In a thread, since on an event loop they would only hand back a coroutine.
            with ThreadPoolExecutor() as threads:
                for sender in (EventsWorker, APILogWorker):
                    threads.submit(sender.drain_all, timeout=10, at_exit=False)
