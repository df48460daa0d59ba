"""Stored sweeps to gate, a loopback webhook, and the command line in this process."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

from typer.testing import CliRunner

from brainsweep.cli.app import app
from support.history import add_run

SECRET = "T0KEN-93be51aa"
MODEL = "openai/scripted"
GOOD = dict.fromkeys("ABCDEF", "PPPPP")


def add_sweeps(store, changes=None, *, times=1, suite=GOOD, model=MODEL, **options):
    """Store runs of the suite, with `changes` to its outcomes. Returns the last one's plan."""
    for _ in range(times):
        plan = add_run(store, {model: suite | (changes or {})}, **options)
    return plan


def statuses(report):
    cases = report["cases"]
    return {case["case_id"]: case["status"] for case in cases if case["status"] != "steady"}


@contextmanager
def webhook(*statuses):
    """Answers with the given statuses, and then with 200. `texts` has what was posted."""
    texts, replies = [], iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(next(replies, 200))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/services/{SECRET}"
            yield SimpleNamespace(url=url, texts=texts)
        finally:
            server.shutdown()


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
