"""Results in each of MCP's kinds of content, and results that are too long."""

import base64
import json

import pytest

from brainsweep.brain.connect import open_brain
from brainsweep.documents.formats import write
from brainsweep.errors import BrainError
from support.brains import NO_NOISE, Whole, fetch, gate_fixture, id_of, search
from support.endpoint import calls, says, status, uri

FIXTURE = gate_fixture(0)
FOUND = {"type": "text", "text": "Found 1 result."}


def link(document):
    return {"type": "resource_link", "uri": f"kb://{document['source_id']}", "name": "Parking"}


def blob(document, data, kind):
    resource = {"uri": link(document)["uri"], "mimeType": kind}
    return {"type": "resource", "resource": resource | {"blob": base64.b64encode(data).decode()}}


RESULTS = {
    "structured beside a summary": lambda one: Whole(content=[FOUND], structuredContent=one),
    "a text file": lambda one: Whole(content=[blob(one, one["content"].encode(), "text/plain")]),
    "a PDF": lambda one: Whole(
        content=[blob(one, write("Parking", one["content"], "pdf"), "application/pdf")]
    ),
    "a link": lambda one: Whole(content=[link(one)]),
    "a link beside JSON": lambda one: Whole(content=[FOUND | {"text": '{"n": 1}'}, link(one)]),
}


async def look_up(server, result):
    server.tools["kb.find"] = lambda: result(server.documents[id_of(FIXTURE)])
    async with (
        open_brain(server.config(tools=["kb.find"])) as brain,
        brain.plant(FIXTURE, NO_NOISE) as scope,
    ):
        return await scope.call("kb.find", {})


@pytest.mark.parametrize("kind", RESULTS)
async def test_the_model_sees_the_document_and_its_id_however_they_come(server, kind):
    result = await look_up(server, RESULTS[kind])
    assert "The gate code is 7000." in result.text
    assert id_of(FIXTURE) in result.text
    assert id_of(FIXTURE) in result.source_ids


async def test_a_link_that_the_server_does_not_serve_is_shown_as_a_link(server):
    result = await look_up(server, lambda _: Whole(content=[link({"source_id": "elsewhere"})]))
    assert json.loads(result.text) == {"resources": [{"uri": "kb://elsewhere", "name": "Parking"}]}


async def test_mappings_read_links(server):
    server.tools["get"] = lambda uri: Whole(content=[link(server.fetch(uri))])
    server.tools["find"] = lambda query: Whole(content=[*map(link, server.search(query)["hits"])])
    config = server.config(
        fetch={"tool": "get", "arguments": {"uri": "{{URI}}"}},
        search={
            "tool": "find",
            "arguments": {"query": "{{QUERY}}"},
            "result": "resources[].{source_id: uri, title: name, content: text}",
        },
        source_id_pattern="kb://(.+)",
    )
    async with open_brain(config) as brain, brain.plant(FIXTURE, NO_NOISE) as scope:
        for result in (await fetch(scope, id_of(FIXTURE)), await search(scope, "gate")):
            assert ("7000" in result.text, result.source_ids) == (True, (id_of(FIXTURE),))


async def test_a_huge_result_is_cut_and_is_an_error_if_that_loses_the_document(server):
    filler = "Minutes of a meeting. " * 100_000
    result = await look_up(server, lambda one: one | {"more": filler})
    assert len(result.text) < 210_000
    assert ("cut off here" in result.text, id_of(FIXTURE) in result.source_ids) == (True, True)
    with pytest.raises(BrainError, match=r"kb\.find returned 2,200,\d+ characters"):
        await look_up(server, lambda one: {"more": filler} | one)


OWN_TOOLS = """
test_id: OWN
execution_instructions: "Look at brain://source/by-label/KB-{{RUN}} and answer: {{QUESTION}}"
fixture:
  documents: [{source_id: "KB-{{RUN}}", title: Notes, content: "The ferry is named <WORD_A>."}]
  questions: ["What is the ferry named?"]
  expected_answers:
    - {question_index: 0, correct_answer: <WORD_A>, required_source_ids: ["KB-{{RUN}}"]}
"""


@pytest.mark.parametrize(("filler", "outcome"), [(0, "passed"), (2_000_000, "error")])
async def test_a_sound_model_is_not_failed_for_a_tools_name_or_size(sweep, server, filler, outcome):
    def model(body):
        name, last = body["tools"][0]["function"]["name"], body["messages"][-1]
        if "." in name:
            return status(400, "Invalid 'tools[0].function.name': string does not match pattern.")
        if last["role"] != "tool":
            return calls((name, {"uri": uri(body)}))
        if len(last["content"]) > 100_000:
            return status(400, "This model's maximum context length is 32768 tokens.")
        found = json.loads(last["content"])
        answer = found["content"].split()[-1].rstrip(".")
        return says({"answer": answer, "label": "DIRECT", "source_ids": [found["source_id"]]})

    server.tools["kb.read"] = lambda uri: server.fetch(uri) | {"more": "x" * filler}
    brain = server.config(tools=["kb.read"]).model_dump(exclude_unset=True)
    trial = (await sweep(model, OWN_TOOLS, brain=brain)).trial
    assert trial["status"] == outcome
    assert not filler or "kb.read returned" in trial["error"]
