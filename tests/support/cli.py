"""Runs the real command in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-P", "-m", "brainsweep"]


def brainsweep(*arguments, cwd, env=None, timeout=240):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def sql(query, *arguments, cwd, env=None):
    done = brainsweep("sql", query, "--format", "json", *arguments, cwd=cwd, env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
