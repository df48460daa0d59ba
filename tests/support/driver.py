"""A `brainsweep` command in the background, which a test can signal, kill and look behind."""

import os
import subprocess
import time
import uuid
from contextlib import suppress

import psutil

from support.cli import COMMAND

_MARK = "BRAINSWEEP_TEST_DRIVER"


def wait_for(condition, what, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def actors_below(pid):
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            if " ".join(process.cmdline()).startswith("ray::Actor"):
                found.append(process)
    return found


class Driver:
    def __init__(self, *arguments, cwd, env=None, wrapper=(), command=COMMAND):
        self._mark = uuid.uuid4().hex
        self._out, self._err = cwd / f"{self._mark}.out", cwd / f"{self._mark}.err"
        self._seen = set()
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [*wrapper, *command, *map(str, arguments)],
                cwd=cwd,
                env={**os.environ, **(env or {}), _MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.survivors():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def family(self):
        """Its live descendants, which `survivors` remembers."""
        with suppress(psutil.Error):
            members = psutil.Process(self.process.pid).children(recursive=True)
            self._seen.update(members)
            return members
        return []

    def until(self, condition, what):
        def met():
            self.family()
            assert self.process.poll() is None, f"it ended before {what}:\n{self.stderr}"
            return condition()

        return wait_for(met, what)

    def wait(self, seconds=240):
        wait_for(lambda: self.process.poll() is not None, "the command to end", seconds)
        return self.process.returncode

    def survivors(self):
        """Those seen earlier, and any that inherited its mark, whoever their parent is now."""
        alive = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = process in self._seen or process.environ().get(_MARK) == self._mark
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
        return alive
