"""Installs a brainsweep in an environment of its own, with no download."""

import importlib.metadata
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from packaging.requirements import Requirement


def run(*command, cwd, env=None):
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def dependencies(distribution, extra="", seen=None):
    seen = set() if seen is None else seen
    for requirement in map(Requirement, distribution.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": extra}):
            found = importlib.metadata.distribution(requirement.name)
            for wanted in ("", *requirement.extras):
                if (found.name, wanted) not in seen:
                    seen.add((found.name, wanted))
                    yield found
                    yield from dependencies(found, wanted, seen)


def install(source, folder):
    """Gives the command in a new environment."""
    venv.create(folder, symlinks=True)
    installed = sysconfig.get_path("purelib")
    run(
        *(sys.executable, "-m", "uv", "pip", "install", "--python", folder, source),
        *("--offline", "--no-cache", "--no-deps", "--no-build-isolation"),
        "--compile-bytecode",
        cwd=folder,
        env={"PYTHONPATH": installed} if isinstance(source, str) else None,  # for hatchling
    )
    (packages,) = folder.glob("lib/*/site-packages")
    (package,) = importlib.metadata.distributions(path=[str(packages)])
    tops = {file.parts[0] for found in dependencies(package) for file in found.files}
    for top in tops - {"..", "__pycache__"}:
        (packages / top).symlink_to(Path(installed, top))
    return folder / "bin" / "brainsweep"
