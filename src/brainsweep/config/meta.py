"""The labels of a run: those of --meta, and where the working folder stands in git."""

import json
import os
import subprocess
from collections.abc import Iterable, Mapping

from brainsweep.errors import InputError
from brainsweep.redaction import redact

# CI checks out a commit and no branch, and names the branch here.
_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")


def parse_meta(pairs: Iterable[str]) -> dict[str, str]:
    meta = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (equals and key.strip()):
            raise InputError(f"--meta takes KEY=VALUE, not {pair!r}")
        meta[key.strip()] = value
    return meta


def run_meta(given: Mapping[str, str]) -> str:
    """The value of `runs.meta`. What is given overrides what git says."""
    found = {}
    if commit := _git("rev-parse", "--verify", "HEAD"):
        found["git_commit"] = commit
        named = (_git("branch", "--show-current"), *map(os.environ.get, _BRANCH_VARIABLES))
        if branch := next(filter(None, named), None):
            found["git_branch"] = branch
    return json.dumps(found | {key: redact(value) for key, value in given.items()})


def _git(*arguments: str) -> str:
    """Empty outside a repository, and where git is not installed."""
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
