"""What a released brainsweep stored opens, resumes and gates with today's code.

Each release is installed from git and writes a real store. Add every new release to RELEASES.
"""

import asyncio
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest

from support.cli import brainsweep, sql
from support.driver import Driver
from support.endpoint import Endpoint, answering
from support.installs import install, run
from support.sweeps import TWIN

pytestmark = pytest.mark.stack

ROOT = Path(__file__).resolve().parents[2]
RELEASES = ["92ddba1"]
SWEEP = ("run", "case.yaml", "-m", "openai/model", "--judge", "openai/lenient", "-n", "8")
# Prints every row of every view, or of the columns named in its argument, in a fixed order.
DUMP = """
import json, sys, brainsweep
from brainsweep import query
if sys.argv[1:]:
    views = json.loads(sys.argv[1])
else:
    views = {view: query(f"FROM {view}").column_names for view in json.loads(sys.stdin.read())}
rows = {view: query(f"FROM {view}").select(columns).to_pylist() for view, columns in views.items()}
rows = {view: sorted(json.dumps(row, default=str) for row in rows[view]) for view in rows}
print(json.dumps([views, rows]))
"""


def read_views(python, folder, *arguments, views=()):
    done = subprocess.run(
        [python, "-c", DUMP, *arguments],
        cwd=folder,
        input=json.dumps(views),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def stalling_after(calls):
    left = iter(range(calls))

    async def script(body):
        if next(left, None) is None:
            await asyncio.sleep(600)
        return answering()(body)

    return script


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """A store with a finished run, a gated one that was confirmed, and an interrupted one."""
    known = subprocess.run(
        ["git", "rev-parse", f"{request.param}^{{commit}}"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    if known.returncode:
        pytest.skip("this is a clone without history")
    source = f"git+{ROOT.as_uri()}@{known.stdout.strip()}"
    command = install(source, tmp_path_factory.mktemp("release"))
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(TWIN, folder / "case.yaml")
    with Endpoint() as endpoint:

        def sweep(script, *flags):
            endpoint.scripts["model"] = script
            return Driver(*SWEEP, *flags, cwd=folder, env=endpoint.env, command=[command])

        with sweep(answering()) as finished:
            assert finished.wait() == 0, finished.stderr
        with sweep(answering(answer="Wrong"), "--gate") as gated:
            assert gated.wait() == 1, gated.stdout + gated.stderr
        judged = endpoint.calls["lenient"]
        with sweep(stalling_after(12), "--concurrency", "2") as stopped:
            stopped.until(lambda: endpoint.calls["lenient"] > judged + 1, "some trials ended")
            stopped.process.send_signal(signal.SIGINT)
            assert stopped.wait() == 3, stopped.stderr
        endpoint.scripts["model"] = answering()
        yield SimpleNamespace(command=command, folder=folder, endpoint=endpoint)


@pytest.fixture
def project(release, tmp_path):
    return shutil.copytree(release.folder, tmp_path / "project")


def test_every_view_of_the_release_reads_alike(release, project):
    listed = run(release.command, "sql", "SHOW TABLES", "--format", "json", cwd=project)
    views = [row["name"] for row in json.loads(listed)]
    columns, then = read_views(release.command.with_name("python"), project, views=views)
    _, now = read_views(sys.executable, project, json.dumps(columns))

    assert {"runs", "trials", "messages", "gates", "pass_rates"} <= set(then)
    assert all(then.values())
    assert now == then


def test_its_runs_are_resumed_and_gated(release, project):
    runs = sql("FROM runs ORDER BY started_at", cwd=project)
    assert {row["kind"] for row in runs} == {"sweep", "confirmation"}
    _, red, stopped = (row for row in runs if row["kind"] == "sweep")
    assert stopped["status"] == "interrupted" and 0 < stopped["graded"] < 8
    calls = release.endpoint.calls["model"]

    resumed = brainsweep("resume", "--json", cwd=project, env=release.endpoint.env)
    gated = brainsweep("gate", "--json", cwd=project)

    assert (resumed.returncode, json.loads(resumed.stdout)["graded"]) == (0, 8), resumed.stderr
    assert release.endpoint.calls["model"] - calls == 2 * (8 - stopped["graded"])
    assert (gated.returncode, json.loads(gated.stdout)["verdict"]) == (0, "pass")
    assert brainsweep("gate", red["run_id"], cwd=project).returncode == 1


def test_the_entry_point_of_its_schedules_still_resolves():
    from brainsweep.flows.runtime.engines import quieten

    quieten()
    assert (
        resolve_name("brainsweep.flows.scheduled_sweep.scheduled_sweep").name
        == "brainsweep-schedule"
    )
