"""A schedule on a real Prefect server, with real sweeps of a scripted endpoint."""

import json
import os
import re
import signal
import subprocess
import time
from base64 import b64encode
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest

from brainsweep.flows.runtime.persistent_server import home, persistent_server
from brainsweep.storage.store import open_store
from support.cli import COMMAND, brainsweep
from support.endpoint import Endpoint, fetching, prompt
from support.gating import SECRET, webhook
from support.network import proxy_variables, refusing_proxy

CONFIG = """
name: nightly
cases: [cases]
model: [openai/fading]
workers: 1
webhook_env: ALARM_URL
"""
CASE = """
test_id: {id}
execution_instructions: |
  Fetch brain://source/by-label/KB-{{{{RUN}}}} and answer: {{{{QUESTION}}}}
fixture:
  documents: [{{source_id: "KB-{{{{RUN}}}}", title: Notes, content: "The {id} is named <WORD_A>."}}]
  questions: ["What is the {id} named?"]
  expected_answers:
    - {{question_index: 0, correct_answer: <WORD_A>, required_source_ids: ["KB-{{{{RUN}}}}"]}}
"""


def add_case(folder, name):
    (folder / "cases").mkdir(exist_ok=True)
    (folder / "cases" / f"{name}.yaml").write_text(CASE.format(id=name))


def fading(folder):
    """Right for the first sweep's ten trials, and after that wrong about the ferry."""
    answered = 0

    def finish(answer, body):
        nonlocal answered
        answered += 1
        if answered == 10:
            add_case(folder, "kiosk")
        return answer | {"answer": "Gull"} if answered > 10 and "ferry" in prompt(body) else answer

    return fetching(finish)


@contextmanager
def serving(folder, env):
    log = folder / "schedule.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*COMMAND, "schedule", "-c", "nightly.yaml", "--every", "5s", "--port", "0"],
            cwd=folder,
            env=os.environ | env,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def until(condition):
        while not (found := condition()):
            assert process.poll() is None, log.read_text()
            time.sleep(1)
        return found

    try:
        until(lambda: "Serving nightly: every 5s" in log.read_text())
        yield process, until, re.search(r"PREFECT_API_URL=(\S+)\)", log.read_text())[1]
        assert process.wait(90) == 0
        assert "Traceback" not in log.read_text()
        assert SECRET not in log.read_text()
        assert (home() / "password").read_text() not in log.read_text()
    finally:
        process.terminate()
        print(log.read_text())


def read(api, kind, **query):
    body = json.dumps(query).encode()
    login = b64encode((home() / "password").read_bytes()).decode()
    headers = {"Content-Type": "application/json", "Authorization": f"Basic {login}"}
    with urlopen(Request(f"{api}/{kind}/filter", body, headers)) as got:
        return json.load(got)


def flow_runs(api, *states):
    ours = {"deployment_id": {"is_null_": False}, "state": {"type": {"any_": states or None}}}
    return read(api, "flow_runs", flow_runs=ours, sort="START_TIME_ASC")


def processes_in(folder):
    found = psutil.process_iter(["cwd", "cmdline"])
    return [one.info for one in found if (one.info["cwd"] or "").startswith(str(folder))]


@pytest.mark.stack
@pytest.mark.timeout(900)
def test_a_scheduled_regression_fails_its_flow_run_names_the_case_and_posts(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "nightly.yaml").write_text(CONFIG)
    add_case(tmp_path, "ferry")
    add_case(tmp_path, "tram")

    with Endpoint() as endpoint, webhook() as hook, ExitStack() as sharing:
        endpoint.scripts["fading"] = fading(tmp_path)
        proxy, proxied = sharing.enter_context(refusing_proxy())
        env = endpoint.env | {"ALARM_URL": hook.url} | proxy_variables(proxy)
        with serving(tmp_path, env) as (process, until, api):
            assert sharing.enter_context(persistent_server()) == api
            with pytest.raises(HTTPError, match="401"):
                urlopen(Request(f"{api}/deployments/filter", b"{}"))
            assert (home() / "password").stat().st_mode & 0o077 == 0
            until(lambda: flow_runs(api, "FAILED", "CRASHED"))
            first, second = flow_runs(api, "COMPLETED", "FAILED")[:2]
            until(lambda: flow_runs(api, "PENDING", "RUNNING"))
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does

        assert (first["state_type"], second["state_type"]) == ("COMPLETED", "FAILED")
        assert first["end_time"] < second["start_time"]
        assert "Regression in ferry." in second["state"]["message"]
        assert "ferry on openai/fading fell from 5/5 to 0/5" in hook.texts[0]
        made = read(api, "artifacts", artifacts={"flow_run_id": {"any_": [second["id"]]}})
        table = next(json.loads(one["data"]) for one in made if one["key"] == "gate-cases")
        assert [(row["Case"], row["Finding"]) for row in table] == [("ferry", "dropped")]
        (deployment,) = read(api, "deployments")
        assert deployment["paused"]

        with serving(tmp_path, env):
            (again,) = read(api, "deployments")
            assert (again["id"], len(again["schedules"])) == (deployment["id"], 1)
            runs = flow_runs(api)
            assert len({run["expected_start_time"] for run in runs}) == len(runs)
            assert brainsweep("schedule", "remove", "nightly", cwd=tmp_path).returncode == 0
        assert read(api, "deployments") == []

    assert (processes_in(tmp_path), proxied) == ([], [])
    with open_store(str(tmp_path / ".brainsweep")).database() as database:
        runs = database.rows("SELECT kind, planned FROM runs ORDER BY started_at LIMIT 3")
    assert [tuple(run.values()) for run in runs] == [
        ("sweep", 10),
        ("sweep", 15),  # The case that was added in between is in it.
        ("confirmation", 10),
    ]
    for secret in (SECRET, env["OPENAI_API_KEY"]):
        for file in (tmp_path / "state").rglob("prefect.db*"):
            assert secret.encode() not in file.read_bytes()
