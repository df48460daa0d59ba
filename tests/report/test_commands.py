import json
import re
import signal
import socket
import subprocess

import httpx
import pytest
from typer.testing import CliRunner

from brainsweep.cli.app import app
from brainsweep.errors import InputError
from support.cli import COMMAND


@pytest.fixture
def command(nights, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        arguments = [*arguments, "--store", nights.location]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


def test_show_prints_a_stored_trial_plainly_or_as_json(command):
    assert "== Verdict ==\nfailed, score 0, critical" in command("show", "red.9.0")
    assert json.loads(command("show", "red.9.0", "--json"))["failure_kind"] == "memory_leak"
    with pytest.raises(InputError, match="no trial 'red'"):
        command("show", "red")


def test_report_writes_the_latest_run_unless_told_otherwise(command, tmp_path):
    assert command("report") == "Wrote red.html\n"
    assert (tmp_path / "red.html").read_text().startswith("<!doctype html>")
    assert "Run good, started" in command("report", "go", "-o", "-", "--format", "markdown")


def test_view_names_a_port_that_is_taken(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port} cannot be used"):
            command("view", "--port", str(port))


def test_view_serves_on_loopback_and_ends_quietly_on_ctrl_c(nights, tmp_path):
    arguments = [*COMMAND, "view", "--port", "0", "--store", nights.location]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(arguments, cwd=tmp_path, **pipes) as server:
        try:
            (url,) = re.findall(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert "nightly" in httpx.get(url, timeout=60, trust_env=False).text
            server.send_signal(signal.SIGINT)
            assert server.communicate(timeout=30) == ("", "")
            assert server.returncode == 0
        finally:
            server.kill()
