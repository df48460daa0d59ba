"""A real model behind llama-server, shared by every test of this folder."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

_START_TIMEOUT_S = 900  # the first start downloads and converts the model

# Fixed before the tests get a private cache folder, or each session would download the weights.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
os.environ.setdefault("HF_HOME", str(_CACHE / "huggingface"))


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    """The server's address, without /v1. The model is called granite."""
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("llama") / "server.log"
    command = [sys.executable, Path(__file__).with_name("serve.py"), str(port)]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + _START_TIMEOUT_S
            while not _healthy(url):
                assert server.poll() is None, log.read_text()[-2000:]
                assert time.monotonic() < deadline, log.read_text()[-2000:]
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def _healthy(url):
    try:
        with urllib.request.urlopen(f"{url}/health", timeout=5):
            return True
    except OSError:
        return False
