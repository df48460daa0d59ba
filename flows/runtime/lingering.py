"""Finds, starts and stops the keeper: a process that holds Prefect and Ray up between commands.

A command hands it a whole run over a socket, in a folder that only this user can enter. Each
installation has a keeper of its own, and a keeper serves one command at a time.
"""

import fcntl
import hashlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from brainsweep.errors import InputError

# Variables that the engines or the libraries read once, when they start.
_READ_AT_START = ("PREFECT_", "RAY_", "SSL_", "PYTHON")
_STOP_TIMEOUT_S = 30


@dataclass(frozen=True, slots=True)
class Keeper:
    """A keeper that is alive."""

    pid: int
    until: float  # when it ends unless it is used, in seconds since 1970
    address: Path

    @property
    def seconds_left(self) -> float:
        return max(0, self.until - time.time())


def _folder() -> Path:
    runtime = os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()
    folder = Path(runtime, f"brainsweep-engines-{os.getuid()}")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"{error.strerror}: set XDG_RUNTIME_DIR", folder) from None
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise InputError("others can enter this folder: remove it, or set XDG_RUNTIME_DIR", folder)
    return folder


@contextmanager
def turn(address: Path) -> Iterator[bool]:
    """Yield whether this process now has the keeper to itself."""
    with address.with_suffix(".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


@contextmanager
def keeper_connection() -> Iterator[Connection | None]:
    """Connect to this installation's keeper, starting it if need be. None if it is in use."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith(_READ_AT_START))
    name = hashlib.sha256(ascii([sys.executable, __file__, settings]).encode()).hexdigest()[:12]
    address = _folder() / name
    with turn(address) as ours, socket.socket(socket.AF_UNIX) as client:
        if not ours:
            yield None
            return
        try:
            if client.connect_ex(str(address)):
                _start(address)
                client.connect(str(address))
        except OSError as error:
            raise InputError(f"{error}: set XDG_RUNTIME_DIR to another folder", address) from None
        with Connection(client.detach()) as connection:
            yield connection


def _start(address: Path) -> None:
    """Connections wait in the socket until the keeper is up."""
    address.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(address))
        listener.listen()
        subprocess.Popen(
            [sys.executable, "-P", "-m", "brainsweep.flows.keeper", str(listener.fileno())],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )


def announce(address: Path, until: float) -> None:
    """Record that this process is the keeper at the address."""
    import psutil

    record = {"pid": os.getpid(), "born": psutil.Process().create_time(), "until": until}
    address.with_suffix(".json").write_text(json.dumps(record))


def keepers() -> list[Keeper]:
    import psutil

    found = []
    for file in sorted(_folder().glob("*.json")):
        with suppress(OSError, ValueError, psutil.Error):
            record = json.loads(file.read_text())
            process = psutil.Process(record["pid"])
            if process.create_time() == record["born"] and process.status() != psutil.STATUS_ZOMBIE:
                found.append(Keeper(record["pid"], record["until"], file.with_suffix("")))
    return found


def stop(keeper: Keeper) -> None:
    """End a keeper with its engines. Raises InputError if a command is using it."""
    import psutil

    with turn(keeper.address) as idle, suppress(psutil.NoSuchProcess):
        if not idle:
            raise InputError(f"a sweep is using the engines of process {keeper.pid}: stop it first")
        process = psutil.Process(keeper.pid)
        family = [process, *process.children(recursive=True)]
        process.terminate()
        for survivor in psutil.wait_procs([process], _STOP_TIMEOUT_S)[1]:
            survivor.kill()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def adopt_surroundings(environment: Mapping[str, str], folder: str) -> None:
    """Take a command's variables and working folder, and drop those of the one before."""
    rays = {name: value for name, value in os.environ.items() if name.startswith("RAY_")}
    os.environ.clear()
    os.environ.update({**environment, **rays})
    os.chdir(folder)
