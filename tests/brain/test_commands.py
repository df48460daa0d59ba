"""`brain serve`, `brain check` and `brain clean`."""

import asyncio
import itertools
import json
import signal
import socket
import subprocess
from functools import partial

import pytest
import yaml
from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from brainsweep.brain.builtin.standalone import brain_server
from brainsweep.cli.authoring.brain_command import brain
from brainsweep.documents.formats import write
from brainsweep.errors import BrainError, InputError
from brainsweep.records.fixture import Document
from support.brains import failing
from support.cli import COMMAND
from support.sweeps import planned


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def invoke(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, brain, list(map(str, arguments)))


async def call(client, name, **arguments):
    return json.loads((await client.call_tool(name, arguments)).content[0].text)


def save(config, path):
    path.write_text(yaml.safe_dump({"brain": config.model_dump(mode="json", exclude_unset=True)}))
    return path


class TestServe:
    async def test_a_folder_is_served_over_stdio(self, tmp_path):
        (tmp_path / "hr").mkdir()
        (tmp_path / "hr" / "leave.docx").write_bytes(write("Leave", "Ask by March.", "docx"))
        (tmp_path / "menu.md").write_text("Soup at noon.")
        arguments = [*COMMAND[1:], "brain", "serve", str(tmp_path)]
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments)) as client:
            (hit,) = (await call(client, "brain_search", query="march"))["hits"]
            page = await call(client, "brain_fetch", uri="brain://source/by-label/hr/leave.docx")
        assert hit["source_id"] == "hr/leave.docx"
        assert "Ask by March." in page["content"]

    @pytest.mark.parametrize(("mode", "is_old"), [("legacy", True), ("auto", False)])
    async def test_http_is_on_loopback_and_speaks_old_and_new_revisions(
        self, served_url, mode, is_old
    ):
        assert served_url.startswith("http://127.0.0.1:")
        async with Client(served_url, mode=mode) as client:
            assert (client.protocol_version < "2026") == is_old
            names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == ["brain_fetch", "brain_search", "brain_ingest", "brain_delete"]

    async def test_search_follows_ingest_replacement_and_delete(self):
        async with Client(brain_server()) as client:
            seen = []
            for content in ("Soup at noon.", "Stew at noon."):
                await call(client, "brain_ingest", source_id="menu", title="", content=content)
                hits = (await call(client, "brain_search", query="noon"))["hits"]
                seen.append([hit["content"] for hit in hits])
            assert (await call(client, "brain_delete", source_id="menu"))["deleted"]
            assert await call(client, "brain_search", query="noon") == {"hits": []}
        assert seen == [["Soup at noon."], ["Stew at noon."]]

    async def test_the_folders_documents_are_read_only(self):
        async with Client(brain_server([Document("menu.md", "", "Soup.")])) as client:
            assert "error" in await call(client, "brain_delete", source_id="menu.md")
            assert "error" in await call(client, "brain_ingest", source_id="menu.md", content="x")
            assert (await call(client, "brain_fetch", uri="menu.md"))["content"] == "Soup."

    def test_ctrl_c_ends_a_stdio_server_that_is_waiting_for_input(self):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen([*COMMAND, "brain", "serve"], **pipes) as process:
            process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == 1
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT

    async def test_a_port_in_use_is_bad_input(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            result = await invoke("serve", "--port", taken.getsockname()[1])
        assert isinstance(result.exception, InputError)
        assert "--port" in str(result.exception)


class TestCheck:
    async def test_a_sound_brain_passes_every_step_and_is_left_empty(self, server, tmp_path):
        result = await invoke("check", "-c", save(server.config(), tmp_path / "b.yaml"))
        assert result.exit_code == 0
        assert [line.split()[0] for line in result.stdout.splitlines()] == ["ok"] * 8
        assert "revision 2025-03-26" in result.stdout
        assert server.documents == {}

    @pytest.mark.parametrize(
        ("tool", "behaviour", "step", "cause", "exit_code"),
        [
            ("brain_ingest", None, "tools", "set brain.ingest", 2),
            ("brain_fetch", lambda **_: {"content": "Welcome!"}, "miss", "cannot exist", 2),
            ("brain_ingest", failing("read-only key"), "ingest", "read-only key", 3),
            ("brain_ingest", lambda **_: "stored", "fetch", "cannot be fetched", 3),
            ("brain_search", lambda **_: {"found": 1}, "search", "brain.search.result", 3),
            ("brain_delete", lambda **_: "deleted", "delete", "may stay: CHECK-", 3),
        ],
    )
    async def test_the_step_that_fails_is_named_with_its_cause(
        self, server, tmp_path, tool, behaviour, step, cause, exit_code
    ):
        server.tools[tool] = behaviour
        server.tools = {name: run for name, run in server.tools.items() if run}
        result = await invoke("check", "-c", save(server.config(), tmp_path / "b.yaml"))
        failed = next(line for line in result.stdout.splitlines() if line.startswith("failed"))
        assert (failed.split()[1], result.exit_code) == (step, exit_code)
        assert cause in failed

    async def test_writes_that_overlap_and_get_lost_are_found(self, server, tmp_path):
        async def careless(source_id, title, content):
            before = dict(server.documents)
            await meanwhile()
            server.documents = before
            return server.ingest(source_id, title, content)

        async def until_another_lands():
            """The first write is the check's lone one, and the second waits for the third."""
            if (number := next(writes)) == 2:
                await landed.wait()
            elif number == 3:
                landed.set()

        writes, landed, meanwhile = itertools.count(1), asyncio.Event(), until_another_lands
        server.tools["brain_ingest"] = careless
        result = await invoke("check", "-c", save(server.config(), tmp_path / "b.yaml"))
        assert result.exit_code == 3
        assert "failed  at once" in result.stdout
        meanwhile = partial(asyncio.sleep, 0.02)
        config = save(server.config(serial_writes=True), tmp_path / "b.yaml")
        assert (await invoke("check", "-c", config)).exit_code == 0


class TestClean:
    @pytest.fixture
    async def crashed(self, server, tmp_path):
        """A run whose documents are all still in the brain, beside one of the user's."""
        server.ingest("handbook", "Handbook", "Real text.")
        server.tools["brain_delete"] = failing("unavailable")
        settings = server.config().model_dump(exclude_unset=True)
        swept = planned(tmp_path / "store", repetitions=3, brain=settings)
        await swept.work()
        server.tools["brain_delete"] = server.delete
        assert len(server.documents) == 4
        return swept

    async def test_it_uses_the_runs_own_brain_and_spares_the_rest(self, server, crashed, tmp_path):
        (tmp_path / "brainsweep.yaml").write_text("brain: {command: [some-other-server]}")
        result = await invoke("clean", "--store", crashed.config.store)
        assert result.exit_code == 0
        assert list(server.documents) == ["handbook"]

    async def test_a_config_that_is_given_replaces_the_runs(self, server, crashed, tmp_path):
        server.key = "a-new-key-0123"
        config = server.config(headers={"Authorization": f"Bearer {server.key}"})
        arguments = ["clean", crashed.plan.run_id, "--store", crashed.config.store]
        assert isinstance((await invoke(*arguments)).exception, BrainError)
        assert (await invoke(*arguments, "-c", save(config, tmp_path / "b.yaml"))).exit_code == 0
        assert list(server.documents) == ["handbook"]

    async def test_what_stays_is_listed(self, server, crashed):
        server.tools["brain_delete"] = failing("forbidden")
        result = await invoke("clean", "--store", crashed.config.store)
        assert isinstance(result.exception, BrainError)
        assert set(result.stdout.split()) == set(server.documents) - {"handbook"}

    async def test_a_run_that_is_still_going_is_left_alone(self, server, tmp_path):
        settings = server.config().model_dump(exclude_unset=True)
        swept = planned(tmp_path / "store", brain=settings)
        swept.store.write_plan(swept.plan)
        with swept.store.heartbeat(swept.plan.run_id):
            result = await invoke("clean", "--store", swept.config.store)
        assert isinstance(result.exception, InputError)
        assert "still going" in str(result.exception)
        assert server.sessions == 0


async def test_a_brains_tools_are_listed_and_can_be_called():
    listed = await invoke("tools")
    called = await invoke("call", "brain_search", '{"query": "ferry"}')
    unknown = await invoke("call", "brain_serch")
    unreadable = await invoke("call", "brain_search", "{query: ferry}")

    assert "brain_search: " in listed.stdout and "  query (string, required)" in listed.stdout
    assert (called.exit_code, json.loads(called.stdout)["hits"]) == (0, [])
    assert "'brain_search'" in str(unknown.exception)
    assert "must be a JSON object" in str(unreadable.exception)
