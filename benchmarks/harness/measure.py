"""The wall time, CPU time and memory of a command and of every process that descends from it."""

import contextlib
import ctypes
import os
import platform
import signal
import struct
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
_LOOK_EVERY_S = 0.5


class BenchmarkError(Exception):
    """The figure would be wrong, so none is given."""


@dataclass(frozen=True)
class Cost:
    started: float  # time.monotonic()
    wall_s: float
    cpu_s: float
    peak_bytes: int  # 0 unless it was asked for


@contextlib.contextmanager
def _cpu_clock() -> Iterator[Callable[[], float]]:
    """The kernel's count of CPU seconds for all programs started inside, and their descendants.

    `time` and getrusage see only processes that a parent waited for. Nobody waits for Ray's
    workers, so they would leave out nearly all of a sweep's work.
    """
    software, task_clock, size = 1, 1, 64
    disabled, inherit, user_rights, enable_on_exec = 1, 1 << 1, 1 << 5, 1 << 12
    # `user_rights` is exclude_kernel, which an unprivileged user must set and this clock ignores.
    flags = disabled | inherit | user_rights | enable_on_exec
    attributes = struct.pack("IIQ24xQ16x", software, size, task_clock, flags)
    call = _PERF_EVENT_OPEN.get(platform.machine())
    if platform.system() != "Linux" or call is None:
        raise BenchmarkError("counting CPU time needs Linux, on x86-64 or 64-bit Arm")
    descriptor = ctypes.CDLL(None, use_errno=True).syscall(call, attributes, 0, -1, -1, 0)
    if descriptor < 0:
        raise BenchmarkError(
            f"the kernel refuses to count CPU time ({os.strerror(ctypes.get_errno())}). "
            "It needs perf events, with kernel.perf_event_paranoid at 2 or less."
        )
    try:
        yield lambda: struct.unpack("Q", os.read(descriptor, 8))[0] / 1e9
    finally:
        os.close(descriptor)


def _memory(pid: int) -> int:
    """Proportional set sizes, so that pages which the processes share are counted once."""
    total, leader = 0, psutil.Process(pid)
    for process in (leader, *leader.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def measure(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    *,
    memory: bool = False,
    interrupt_when: Callable[[], bool] | None = None,
    exit_code: int = 0,
) -> Cost:
    """Runs the command in `folder`, where its output goes to `output.log`."""
    log, peak = folder / "output.log", 0
    with _cpu_clock() as cpu_seconds, log.open("wb") as output:
        started = time.monotonic()
        with subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        ) as process:
            while process.poll() is None:
                if memory:
                    peak = max(peak, _memory(process.pid))
                if interrupt_when and interrupt_when():
                    process.send_signal(signal.SIGINT)
                    interrupt_when = None
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_LOOK_EVERY_S)
        cost = Cost(started, time.monotonic() - started, cpu_seconds(), peak)
    if process.returncode != exit_code:
        tail = log.read_text(errors="replace")[-3000:]
        raise BenchmarkError(f"{' '.join(command)} exited with {process.returncode}:\n{tail}")
    return cost
