"""What a killed `try` or `calibrate` planted is removed by the next command."""

import asyncio

import pytest
import yaml
from typer.testing import CliRunner

from brainsweep.brain.connect import preflight
from brainsweep.cli.authoring.brain_command import brain
from support.cli import COMMAND
from support.sweeps import TWIN


@pytest.mark.parametrize("command", ["try", "calibrate"])
async def test_a_killed_commands_documents_are_removed_and_a_living_ones_are_not(
    server, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    config, planted = server.config(), asyncio.Event()
    (tmp_path / "brainsweep.yaml").write_text(yaml.safe_dump({"brain": {"url": config.url}}))
    server.ingest("HANDBOOK", "Handbook", "A real document.")

    async def ingest_and_hang(**document):
        server.ingest(**document)
        planted.set()
        await asyncio.sleep(300)

    server.tools["brain_ingest"] = ingest_and_hang
    process = await asyncio.create_subprocess_exec(*COMMAND, command, str(TWIN))
    try:
        await asyncio.wait_for(planted.wait(), 120)
        await preflight(config, [])
        assert len(server.documents) == 2
    finally:
        process.kill()
        await process.wait()

    if command == "try":
        done = await asyncio.to_thread(CliRunner().invoke, brain, ["clean"])
        assert done.exit_code == 0, done.exception
    else:
        await preflight(config, [])  # as `run`, `try` and `calibrate` begin
    assert list(server.documents) == ["HANDBOOK"]
    assert not list((tmp_path / "state").rglob("*.json"))
