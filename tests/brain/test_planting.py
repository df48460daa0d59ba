"""On someone's server, only what was planted is ever written or removed."""

import asyncio
import base64
from dataclasses import replace

import pytest

from brainsweep.brain.connect import open_brain
from brainsweep.documents.formats import extract, write
from brainsweep.errors import BrainError, InputError
from brainsweep.records.fixture import Document, Noise
from support.brains import NO_NOISE, all_planted, failing, fetch, gate_fixture, id_of

FIXTURE = gate_fixture(0)
OWN = id_of(FIXTURE)


async def plant(config, fixture=FIXTURE):
    async with open_brain(config) as brain, brain.plant(fixture, NO_NOISE):
        pass
    return brain.left_behind


def leave(server, fixture):
    """As a crash would."""
    server.ingest(id_of(fixture), "Parking", fixture.documents[0].content)


async def test_the_fixture_comes_and_goes_and_no_noise_is_planted(server):
    server.ingest("handbook", "Handbook", "Real text.")
    noise = Noise("n", (Document("N-1", "", "Noise."),))
    async with open_brain(server.config()) as brain:
        for _ in range(2):
            async with brain.plant(FIXTURE, noise):
                assert set(server.documents) == {"handbook", OWN}
            assert set(server.documents) == {"handbook"}
    assert brain.left_behind == []


async def test_an_id_without_the_token_is_not_planted(server):
    bare = replace(FIXTURE, documents=(*FIXTURE.documents, Document("handbook", "", "Text.")))
    with pytest.raises(BrainError, match=r"handbook lacks \{\{RUN\}\}"):
        await plant(server.config(), bare)
    assert server.calls == []


async def test_a_document_that_was_there_is_neither_overwritten_nor_deleted(server):
    server.ingest(OWN, "Theirs", "Somebody's text.")
    with pytest.raises(BrainError, match="already holds another document"):
        await plant(server.config())
    assert server.documents[OWN]["content"] == "Somebody's text."


async def test_nothing_is_written_where_the_server_cannot_say_that_the_id_is_free(server):
    server.tools["brain_fetch"] = failing("database is locked")
    with pytest.raises(BrainError, match="database is locked"):
        await plant(server.config())
    assert server.documents == {}


async def test_a_copy_left_by_an_earlier_attempt_is_used_and_removed(server):
    leave(server, FIXTURE)
    assert await plant(server.config()) == []
    assert server.documents == {}
    assert "brain_ingest" not in dict(server.calls)


async def test_a_refused_write_is_an_error_and_deletes_nothing(server):
    server.tools["brain_ingest"] = failing("quota exceeded")
    with pytest.raises(BrainError, match="quota exceeded"):
        await plant(server.config())
    assert "brain_delete" not in dict(server.calls)


async def test_read_back_waits_for_fetch_and_for_search(server):
    def misses_once(name, miss):
        def tool(**_):
            server.tools[name] = working
            return miss()

        working, server.tools[name] = server.tools[name], tool

    def ingest(**document):
        misses_once("brain_fetch", failing(f"{OWN} was not found"))
        misses_once("brain_search", lambda: {"hits": []})
        return server.ingest(**document)

    server.tools["brain_ingest"] = ingest
    async with open_brain(server.config(index_timeout=30)) as brain:
        async with brain.plant(FIXTURE, NO_NOISE):
            asked = [name for name, _ in server.calls]
            assert asked[-4:] == ["brain_fetch"] * 2 + ["brain_search"] * 2
        assert brain.left_behind == []


@pytest.mark.parametrize(
    ("tool", "behaviour", "cause"),
    [
        ("brain_ingest", lambda server, **_: "stored", "cannot be fetched after 0.2 s"),
        ("brain_search", lambda server, **_: {"hits": []}, "does not find"),
        (
            "brain_ingest",
            lambda server, source_id, title, content: server.ingest(source_id, title, content[:-3]),
            "words missing",
        ),
    ],
)
async def test_a_document_that_never_shows_whole_is_an_error(server, tool, behaviour, cause):
    server.tools[tool] = lambda **arguments: behaviour(server, **arguments)
    with pytest.raises(BrainError, match=cause):
        await plant(server.config())
    assert server.documents == {}


async def test_cancelling_twice_during_a_write_still_removes_it(server):
    writing, may_land = asyncio.Event(), asyncio.Event()

    async def slow(**document):
        writing.set()
        await may_land.wait()
        return server.ingest(**document)

    server.tools["brain_ingest"] = slow
    async with open_brain(server.config()) as brain:
        trial = asyncio.create_task(brain.plant(FIXTURE, NO_NOISE).__aenter__())
        await writing.wait()
        trial.cancel()
        await asyncio.sleep(0)  # It takes that, and begins to clean up.
        assert trial.cancel()
        await asyncio.wait([trial])
        assert trial.cancelled()
        may_land.set()
    assert "brain_delete" in dict(server.calls)
    assert (server.documents, brain.left_behind) == ({}, [])


async def test_serial_writes_overlap_no_other_call(server):
    running, overlaps, two_at_once = [], [], asyncio.Event()

    def watched(name, tool):
        async def call(**arguments):
            running.append(name)
            if len(running) > 1:
                overlaps.extend(running)
                two_at_once.set()
            await two_at_once.wait()  # Each planting begins with a read.
            await asyncio.sleep(0.005)  # Room for a call that should not come.
            running.remove(name)
            return tool(**arguments)

        return call

    server.tools = {name: watched(name, tool) for name, tool in server.tools.items()}
    config = server.config(serial_writes=True)
    async with open_brain(config) as brain, all_planted(brain, map(gate_fixture, range(6))):
        assert len(server.documents) == 6
    assert set(overlaps) <= {"brain_fetch", "brain_search"}
    assert overlaps, "reads still run side by side"


async def test_a_brain_that_cannot_delete_needs_an_opt_in_and_lists_what_stays(server):
    del server.tools["brain_delete"]
    with pytest.raises(InputError, match="leave_documents"):
        await plant(server.config())
    assert server.documents == {}
    assert await plant(server.config(leave_documents=True)) == [OWN]


@pytest.mark.parametrize("delete", [failing("forbidden"), lambda **_: "deleted"])
async def test_a_delete_that_does_not_work_is_listed(server, delete):
    server.tools["brain_delete"] = delete
    assert await plant(server.config()) == [OWN]


async def test_a_delete_by_the_servers_own_id_spares_what_else_the_fetch_returned(server):
    server.ingest("handbook", "Handbook", "Real text.")

    def find(name):
        return [{"pk": n, **found} for n, found in enumerate(server.documents.values())]

    server.tools.update(find=find, drop=lambda pk: server.delete(list(server.documents)[pk]))
    config = server.config(
        fetch={
            "tool": "find",
            "arguments": {"name": "{{SOURCE_ID}}"},
            "result": "json[].{id: pk, source_id: source_id, content: content}",
        },
        delete={"tool": "drop", "arguments": {"pk": "{{ID}}"}},
    )
    assert await plant(config) == []
    assert list(server.documents) == ["handbook"]


async def test_clean_removes_the_runs_documents_and_no_others(server):
    crashed, edited, gone = map(gate_fixture, range(3))
    bare = replace(FIXTURE, documents=(Document("handbook", "", "Real text."),))
    another_run = gate_fixture(0, run="another")
    leave(server, crashed)
    leave(server, another_run)
    server.ingest(id_of(edited), "Parking", "Somebody rewrote this.")
    server.ingest("handbook", "", "Real text.")
    async with open_brain(server.config()) as brain:
        assert await brain.clean([crashed, edited, gone, bare]) == [id_of(edited)]
    assert set(server.documents) == {id_of(another_run), id_of(edited), "handbook"}


async def test_clean_knows_a_document_by_any_fixture_of_its_slot(server):
    first = replace(FIXTURE, documents=(Document(OWN, "Parking", "An earlier invention."),))
    leave(server, FIXTURE)
    async with open_brain(server.config()) as brain:
        assert await brain.clean([first, FIXTURE]) == []
    assert server.documents == {}


def take_files(server, read):
    def upload(name, data, kind):
        received.append((name, base64.b64decode(data), kind))
        return server.ingest(name.rpartition(".")[0], "", read(base64.b64decode(data), name))

    received = []
    server.tools["upload"] = upload
    arguments = {"name": "{{FILE_NAME}}", "data": "{{FILE_BASE64}}", "kind": "{{MEDIA_TYPE}}"}
    return server.config(ingest={"tool": "upload", "arguments": arguments}), received


def as_file(suffix):
    (document,) = FIXTURE.documents
    data = write(document.title, document.content, suffix)
    return replace(FIXTURE, documents=(replace(document, format=suffix, data=data),))


@pytest.mark.parametrize(("suffix", "kind"), [("pdf", "/pdf"), ("docx", "wordprocessingml")])
async def test_a_mapping_that_takes_files_gets_the_file_itself(server, suffix, kind):
    config, received = take_files(server, extract)
    fixture = as_file(suffix)
    async with open_brain(config) as brain, brain.plant(fixture, NO_NOISE) as scope:
        assert brain.takes_files
        assert "7000" in (await fetch(scope, OWN)).text
    ((name, data, media_type),) = received
    assert (name, data) == (f"{OWN}.{suffix}", fixture.documents[0].data)
    assert kind in media_type


async def test_plain_text_goes_to_such_a_mapping_as_a_text_file(server):
    config, received = take_files(server, extract)
    await plant(config)
    assert received == [(f"{OWN}.txt", b"Parking\n\nThe gate code is 7000.", "text/plain")]


async def test_a_server_that_loses_the_answer_in_reading_a_file_is_an_error(server):
    fixture = as_file("pdf")
    longer = replace(fixture.documents[0], content="The north gate by the lake has the code 7000.")
    config, _ = take_files(server, lambda *_: longer.content.replace("7000", ""))
    with pytest.raises(BrainError, match="words missing"):
        await plant(config, replace(fixture, documents=(longer,)))
